export const watchdogBack = (host: string): string => `✅ mcp-watchdog is back: it is running again on ${host}`;
