import { type CSSVariablesResolver, createTheme } from "@mantine/core";

export const theme = createTheme({
  primaryColor: "harbor",
  primaryShade: 7,
  colors: {
    harbor: [
      "#e9f8f6",
      "#d0f0ec",
      "#a2e2da",
      "#6fd2c7",
      "#45c2b5",
      "#25ab9f",
      "#12928a",
      "#0b7a75",
      "#0a625f",
      "#0a4c4b",
    ],
    dark: [
      "#e2e9ee",
      "#bcc8d1",
      "#9aa9b5",
      "#71828f",
      "#31404c",
      "#26333e",
      "#1b2731",
      "#141e27",
      "#0e161d",
      "#091016",
    ],
    gray: [
      "#f5f7f8",
      "#edf1f3",
      "#e2e8eb",
      "#d9e0e4",
      "#c5cfd5",
      "#9dabb4",
      "#5a6975",
      "#43515c",
      "#2c3943",
      "#16222b",
    ],
  },
  black: "#16222b",
  defaultRadius: "md",
  radius: { sm: "4px", md: "7px", lg: "10px" },
  fontFamily: 'system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", sans-serif',
  fontFamilyMonospace: 'ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace',
  fontSizes: { md: "0.875rem", lg: "1rem", xl: "1.125rem" },
  headings: {
    fontWeight: "600",
    sizes: { h1: { fontSize: "1.5rem" }, h2: { fontSize: "0.9375rem" }, h3: { fontSize: "0.875rem" } },
  },
  cursorType: "pointer",
  respectReducedMotion: true,
  components: {
    Modal: { defaultProps: { radius: "lg", closeButtonProps: { "aria-label": "Close" } } },
    Notification: { defaultProps: { closeButtonProps: { "aria-label": "Dismiss" } } },
    // Without a graphics processor, drawing the pulse slows the very load that it stands for.
    Skeleton: { defaultProps: { animate: false } },
    Table: { defaultProps: { horizontalSpacing: "md", verticalSpacing: 9 } },
    Tooltip: {
      defaultProps: { multiline: true, maw: 320, withArrow: true, events: { hover: true, focus: true, touch: true } },
    },
  },
});

/** Mantine's own colours for these are too faint to read. */
const readable = {
  "--mantine-color-dimmed": "var(--muted)",
  "--mantine-color-placeholder": "var(--muted)",
  "--mantine-color-error": "var(--bad)",
  "--mantine-color-red-text": "var(--bad)",
  "--mantine-color-red-filled": "#c22f35",
  "--mantine-color-red-filled-hover": "#a5252b",
};

export const cssVariables: CSSVariablesResolver = () => ({ variables: {}, light: readable, dark: readable });
