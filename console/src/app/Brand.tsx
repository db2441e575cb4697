import { Group, Text } from "@mantine/core";

import logo from "./logo.svg";

export function Brand() {
  return (
    <Group gap={10} px={8} wrap="nowrap">
      <img src={logo} alt="" width={28} height={28} />
      <Text span fz={18} fw={600} lts={-0.3}>
        fleetgate
      </Text>
    </Group>
  );
}
