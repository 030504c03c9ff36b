import { useRead } from "../data/use-read.ts";

/** Whether the topic has anything of AMQP, and so gets its tabs. Undefined until that is known. */
export function useUsesAmqp(topic: string): boolean | undefined {
  const { data, error } = useRead("getVirtualHost", { params: { topic } }, { refreshMs: 15_000 });
  return data ? Object.values(data.counts).some((count) => count > 0) : error ? false : undefined;
}
