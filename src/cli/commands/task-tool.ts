import type { Command } from 'commander';
import { serveTaskTool } from '../../bot/tasks/tool-server.ts';

export function define(command: Command): void {
  command.argument('<folder>').action(serveTaskTool);
}
