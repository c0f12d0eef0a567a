import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { FAULT_NAMES, FAULTS } from '../../config/faults.ts';
import { type Clock, toSteady, toWall } from '../../system/clock.ts';
import { attemptJson, listFolder, parseJson, readText, writeAtomically } from '../../system/files.ts';
import { newIncident, openIncidents, type State, subjectOf } from '../model/state.ts';

const PREFIX = 'mcp-watchdog-alerted-';
const Marker = z.lazy(() =>
  z.object({
    version: z.literal(1),
    faults: z.array(z.enum(FAULT_NAMES)),
    restarts: z.number(),
    since: z.number(),
  }),
);

const PAUSES = 'mcp-watchdog-paused';
const Pauses = z.lazy(() => z.object({ version: z.literal(1), untilWall: z.record(z.string(), z.number()) }));

const fileFor = (subject: string): string => PREFIX + subject.replace(/^\//, '@');
const markersIn = (stateDir: string): string[] => listFolder(stateDir).filter((name) => name.startsWith(PREFIX));

function syncPauses(path: string, pauses: State['pauses'], clock: Clock): void {
  const untils = Object.entries(pauses).map(([subject, until]) => [subject, toWall(clock, until)]);
  if (untils.length === 0) rmSync(path, { force: true });
  else writeAtomically(path, `${JSON.stringify({ version: 1, untilWall: Object.fromEntries(untils) })}\n`);
}

/** A marker exists from when an alert was accepted until its incident is over. */
export function syncMarkers(stateDir: string, { subjects, clock, pauses }: State): void {
  if (clock) syncPauses(join(stateDir, PAUSES), pauses, clock);
  const leftOver = new Set(markersIn(stateDir));
  for (const [subject, record] of Object.entries(subjects)) {
    const told = openIncidents(record).filter((incident) => incident.told.length > 0);
    if (!clock || told.length === 0) continue;
    const path = join(stateDir, fileFor(subject));
    leftOver.delete(fileFor(subject));
    const faults = told.flatMap((incident) => incident.told);
    const restarts = Math.max(...told.map((incident) => incident.restarts));
    const since = Math.min(...told.map((incident) => incident.since));
    const written = parseJson(readText(path), Marker);
    if (written?.faults.join() === faults.join() && written.restarts === restarts) continue;
    writeAtomically(path, `${JSON.stringify({ version: 1, faults, restarts, since: toWall(clock, since) })}\n`);
  }
  for (const name of leftOver) rmSync(join(stateDir, name), { force: true });
}

/** With the state lost, the markers still say what was told, how many restarts were spent and what is paused. */
export function restoreFromMarkers(stateDir: string, state: State, clock: Clock): void {
  const { untilWall = {} } = attemptJson(join(stateDir, PAUSES), Pauses) ?? {};
  for (const [subject, wall] of Object.entries(untilWall)) state.pauses[subject] = toSteady(clock, wall);
  for (const name of markersIn(stateDir)) {
    const path = join(stateDir, name);
    const marker = attemptJson(path, Marker);
    if (!marker) continue;
    const { faults, restarts, since } = marker;
    const record = subjectOf(state, name.slice(PREFIX.length).replace(/^@/, '/'), clock);
    const toldAt = Math.min(clock.now, toSteady(clock, statSync(path).mtimeMs));
    for (const fault of faults) {
      const { topic } = FAULTS[fault];
      const told = faults.filter((each) => FAULTS[each].topic === topic);
      const incident = newIncident(clock, fault, Math.min(clock.now, toSteady(clock, since)), '');
      const alerts = told.map((each) => ({ fault: each }));
      record.tracks[topic] = {
        incident: {
          ...incident,
          faults: told,
          told,
          alerts,
          toldAt,
          restarts,
          explained: restarts > 0 ? ['retry'] : [],
          rang: true,
          counted: true,
        },
      };
    }
    if (restarts > 0) record.lastRestart = { at: toldAt };
  }
}
