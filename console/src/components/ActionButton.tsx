import { Button, type ButtonProps, Tooltip } from "@mantine/core";
import type { LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";

import { type Need, usePermission } from "@/api/permissions";

interface Props extends Omit<ButtonProps, "disabled"> {
  need?: Need;
  /** Why the action makes no sense now, if it does not. */
  blocked?: string | false;
  icon?: LucideIcon;
  /** What a click does: open a dialog, go to a page, or anything else. */
  dialog?: (close: () => void) => ReactNode;
  to?: string;
  onClick?: () => void;
  /** `submit` lets Enter in a form's field press it. */
  type?: "submit";
  "aria-label"?: string;
}

/** ActionButton is disabled, with the reason, for a person who may not use it. The keyboard still reaches it. */
export function ActionButton({ need, blocked, icon: Icon, dialog, to, onClick, ...button }: Props) {
  const permission = usePermission(need);
  const navigate = useNavigate();
  const [open, setOpen] = useState(false);
  const reason = permission.reason ?? (blocked || undefined);
  const disabled = !permission.allowed || Boolean(blocked);
  const act = () => {
    setOpen(true);
    onClick?.();
    if (to) {
      void navigate(to);
    }
  };
  return (
    <>
      <Tooltip label={reason} disabled={!reason}>
        <Button
          variant="default"
          leftSection={Icon && <Icon size={15} />}
          {...button}
          aria-disabled={disabled}
          aria-description={reason}
          data-disabled={reason ? true : undefined}
          onClick={disabled ? undefined : act}
        />
      </Tooltip>
      {open && dialog?.(() => setOpen(false))}
    </>
  );
}
