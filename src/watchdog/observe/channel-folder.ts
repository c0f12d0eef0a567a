import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Session } from '../../config/sessions.ts';
import { expandHome } from '../../config/values.ts';
import { type Clock, toSteady } from '../../system/clock.ts';
import { listFolder } from '../../system/files.ts';
import type { SessionMemory } from '../model/memory.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { anchor } from './clock.ts';

const stat = (path: string): ReturnType<typeof statSync> => statSync(path, { throwIfNoEntry: false });

function readQueue({ dir, settings }: Session, clock: Clock): Snapshot['queue'] {
  if (!settings.queue_dir) return undefined;
  const folder = resolve(dir, expandHome(settings.queue_dir));
  const times = listFolder(folder).flatMap((name) => {
    const file = name.startsWith('.') ? undefined : stat(join(folder, name));
    return file?.isFile() ? toSteady(clock, Number(file.mtimeMs)) : [];
  });
  return times.length > 0 ? { files: times.length, oldestAt: times.reduce((a, b) => Math.min(a, b)) } : undefined;
}

/** The plugin moves a corrupt access.json aside and starts afresh, with nobody allowed. */
function followOwner({ dir, allowFrom, owner }: Session, memory: SessionMemory, clock: Clock): boolean {
  const known = memory.owner?.id ?? owner;
  const wasMovedSince = (name: string): boolean =>
    name.startsWith('access.json.corrupt') && Number(stat(join(dir, name))?.ctimeMs) >= (memory.owner?.seenWall ?? 0);
  const isLost = !allowFrom.includes(known ?? '') && listFolder(dir).some(wasMovedSince);
  if (!isLost && owner && allowFrom.includes(owner)) memory.owner = { id: owner, seenWall: clock.wall };
  return isLost;
}

export function lookInChannelFolder(
  session: Session,
  memory: SessionMemory,
  clock: Clock,
): Pick<Snapshot, 'heartbeatAt' | 'queue' | 'accessLost'> {
  const heartbeat = stat(`${session.dir}/last_sid`);
  memory.heartbeat = anchor(memory.heartbeat, heartbeat && Number(heartbeat.mtimeMs), clock);
  return {
    heartbeatAt: memory.heartbeat?.at,
    queue: readQueue(session, clock),
    accessLost: followOwner(session, memory, clock),
  };
}
