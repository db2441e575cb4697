import { Group, Text } from "@mantine/core";

export function Brand() {
  return (
    <Group gap={10} px={8} wrap="nowrap">
      <img src={`${import.meta.env.BASE_URL}favicon.svg`} alt="" width={28} height={28} />
      <Text span fz={18} fw={600} lts={-0.3}>
        fleetgate
      </Text>
    </Group>
  );
}
