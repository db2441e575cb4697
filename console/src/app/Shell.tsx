import { Burger, Drawer } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { Outlet, ScrollRestoration } from "react-router";

import { useWatch } from "@/api/watch";
import { Notice } from "@/components/Notice";

import { Brand } from "./Brand";
import { Navigation } from "./Navigation";
import classes from "./Shell.module.css";

/** Shell is what surrounds every screen. It holds the page's one watch. */
export function Shell() {
  const watch = useWatch();
  const [menuOpen, menu] = useDisclosure();
  return (
    <div className={classes.shell}>
      <a href="#content" className={classes.skip}>
        Skip to the content
      </a>
      <header className={classes.bar}>
        <Brand />
        <Burger opened={menuOpen} onClick={menu.toggle} aria-label="Menu" color="white" size="sm" />
      </header>
      <aside className={classes.side}>
        <Brand />
        <Navigation watch={watch} />
      </aside>
      <Drawer
        opened={menuOpen}
        onClose={menu.close}
        title="Menu"
        size={260}
        position="right"
        closeButtonProps={{ "aria-label": "Close" }}
        classNames={{ content: classes.drawer, header: classes.drawer, body: classes.drawerBody }}
      >
        <Navigation watch={watch} onNavigate={menu.close} />
      </Drawer>
      <main id="content" tabIndex={-1} className={classes.main}>
        {watch === "lost" && (
          <div className={classes.lost}>
            <Notice tone="warn" title="Live updates are lost">
              What you see may be out of date. The console keeps trying to reconnect.
            </Notice>
          </div>
        )}
        <Outlet />
      </main>
      <ScrollRestoration />
    </div>
  );
}
