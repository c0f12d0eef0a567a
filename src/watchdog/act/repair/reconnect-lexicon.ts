export const RECONNECT_REASONS = {
  noClaude: 'the session’s claude is not running',
  noPoller: 'no new poller came up and polled',
  skipped: 'Claude Code skipped the channel when it reconnected',
  notRegistered: 'Claude Code did not register the channel again, so messages would not reach it',
};
