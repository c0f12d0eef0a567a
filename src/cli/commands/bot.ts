import type { Command } from 'commander';

export function define(command: Command): void {
  command.action(() => command.error('bot is not built yet'));
}
