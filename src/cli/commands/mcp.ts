import type { Command } from 'commander';

export function define(command: Command): void {
  command.action(() => command.error('mcp is not built yet'));
}
