import type { Command } from 'commander';

export function define(command: Command): void {
  command.action(() => command.error('card-writer is not built yet'));
}
