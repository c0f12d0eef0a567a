const SESSION_FAULTS = [
  'CLAUDE_DEAD',
  'CLAUDE_FROZEN',
  'POLLER_STOLEN',
  'PLUGIN_DEAD',
  'TOKEN_REJECTED',
  'WEBHOOK_SET',
  'POLLER_CONFLICT',
  'STUCK_INBOX',
  'MCP_STALE',
  'LOGIN_EXPIRED',
  'USAGE_LIMIT',
  'CONTEXT_FULL',
  'API_ERROR',
  'NEEDS_INPUT',
  'CHANNEL_OFF',
  'ACCESS_LOST',
  'INPUT_IGNORED',
  'NO_REPLY',
] as const;
export const HOST_FAULTS = ['TELEGRAM_DOWN', 'STRAY_POLLERS', 'LOW_MEMORY'] as const;
export const FAULT_NAMES = [...SESSION_FAULTS, ...HOST_FAULTS] as const;

export type HostFault = (typeof HOST_FAULTS)[number];
export type Fault = (typeof FAULT_NAMES)[number];

export const OFF_BY_DEFAULT: Fault[] = ['NO_REPLY'];
