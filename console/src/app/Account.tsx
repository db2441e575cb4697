import { Menu, Text, UnstyledButton, useMantineColorScheme } from "@mantine/core";
import { BookOpen, Check, CircleUser, LogIn, LogOut, Monitor, Moon, Sun } from "lucide-react";

import { useCaller } from "@/api/caller";
import { currentToken, endSession } from "@/auth/session";
import { personName } from "@/lib/words";

import classes from "./Shell.module.css";

const schemes = [
  { scheme: "auto", label: "As the system", icon: Monitor },
  { scheme: "light", label: "Light", icon: Sun },
  { scheme: "dark", label: "Dark", icon: Moon },
] as const;

/** Account shows who is signed in, and has their settings. */
export function Account() {
  const { principal, groups } = useCaller().data ?? {};
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  return (
    <Menu position="top-start" width={220} shadow="md">
      <Menu.Target>
        <UnstyledButton className={classes.link}>
          <CircleUser size={17} />
          <Text span truncate fz={13}>
            {personName(principal)}
          </Text>
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        {groups && <Menu.Label>Groups: {groups.join(", ")}</Menu.Label>}
        {schemes.map(({ scheme, label, icon: Icon }) => (
          <Menu.Item
            key={scheme}
            leftSection={<Icon size={15} />}
            rightSection={scheme === colorScheme && <Check size={15} aria-label="chosen" />}
            onClick={() => setColorScheme(scheme)}
          >
            {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item component="a" href="/docs" leftSection={<BookOpen size={15} />}>
          API reference
        </Menu.Item>
        <Menu.Item
          leftSection={currentToken() ? <LogOut size={15} /> : <LogIn size={15} />}
          onClick={() => endSession("")}
        >
          {currentToken() ? "Sign out" : "Sign in"}
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
