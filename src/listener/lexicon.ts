export const database = {
  noSqlite: (cause: string): string =>
    `This command needs SQLite, and the optional package @photostructure/sqlite did not load (${cause}). Install mcp-watchdog again with npm's --include=optional.`,
  cannotUse: (path: string, cause: string): string => `Cannot use the database ${path}: ${cause}`,
  damaged: (path: string, cause: string): string =>
    `The database ${path} is damaged (${cause}). Put a backup in its place, or move it away to begin an empty one. Telegram keeps new messages for 24 hours meanwhile.`,
  replaced: (path: string): string =>
    `The database ${path} was deleted, moved or replaced. New messages go into the file that is there now.`,
  notAFile: 'it is not a regular file. Name a file, such as messages.db in a folder of your own.',
  foreign: 'it belongs to another program or command, and was left as it is. Choose another file.',
  otherVersion: (found: number, known: number): string =>
    `its format is version ${found}, and this release reads version ${known}. Upgrade mcp-watchdog, or choose another file.`,
  otherBot: (owner: string, bot: string): string =>
    `it belongs to bot ${owner}, and the token is that of bot ${bot}. Each bot needs a file of its own.`,
};

export const listener = {
  sessionToken: (setting: string, session: string, dir: string): string =>
    `${setting} belongs to the bot of the session "${session}" (${dir}). Telegram serves one poller for each bot, so a second would take that session's messages. Create another bot with @BotFather.`,
  webhookDeleted: (host: string | undefined): string =>
    `This bot had a webhook${host ? ` at ${host}` : ''}, which rules out polling. It was deleted; waiting updates were kept.`,
  conflict:
    'Another program is polling this bot (409 Conflict), and messages that it takes never arrive here. Stop it, or give it a bot of its own. Polling goes on at longer intervals.',
  webhookConflict:
    'Another program has set a webhook for this bot (409 Conflict), and messages go there. Delete the webhook, or start this command again to have it deleted.',
  badToken: (cause: string): string =>
    `Telegram rejects the bot token (${cause}). Get the present one from @BotFather, and start this command again.`,
  unreachable: (cause: string): string =>
    `Telegram cannot be reached (${cause}). It keeps new messages for 24 hours, and polling is retried.`,
  failed: (cause: string): string => `New messages are not arriving, and polling is retried. The cause: ${cause}`,
  recovered: 'Polling works again.',
  unknownHolder:
    'Another mcp-watchdog process, with another command or state folder, polls this bot. New messages may not arrive here until it ends.',
  storedElsewhere: (pid: number, destination: string): string =>
    `Process ${pid} polls this bot and stores its messages in ${destination}, not here. Give every client the same DB_PATH.`,
  holderStopped: (pid: number): string =>
    `Process ${pid} polls this bot, but is suspended. New messages wait until it is resumed or ended.`,
};
