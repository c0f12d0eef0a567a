import { DAY, HOUR, MINUTE, SECOND } from '../../system/duration.ts';
import { attempt } from '../../system/files.ts';

const MONTHS = 'janfebmaraprmayjunjulaugsepoctnovdec';
const RESETS =
  /resets?\s+(?:at\s+)?(?:([a-z]{3})[a-z]*\s+(\d{1,2})(?:,\s*\d{4})?(?:,|\s+at)?\s+)?(\d{1,2})(?::(\d\d))?\s*(am|pm)(?:\s*\(([\w/+-]+)\))?/i;

/** How far the zone's clocks are ahead of UTC at that moment. Throws for a zone that does not exist. */
function zoneOffset(wall: number, timeZone: string | undefined): number {
  const shown = Date.parse(`${new Date(wall).toLocaleString('sv', { timeZone }).replace(' ', 'T')}Z`);
  return shown - Math.floor(wall / SECOND) * SECOND;
}

/** When a limit ends, from words such as "resets 3pm (Europe/Berlin)" or "limit reached|1767225600", said at `saidAt`. */
export function parseResetTime(text: string, saidAt: number): number | undefined {
  const epoch = /\|(\d{10})\b/.exec(text)?.[1];
  if (epoch) return Number(epoch) * SECOND;
  const [, month, day, hour, minute = '0', half = '', zone] = RESETS.exec(text) ?? [];
  if (!hour) return undefined;
  return (
    attempt(() => {
      const said = saidAt + zoneOffset(saidAt, zone);
      const timeOfDay = ((Number(hour) % 12) + (/pm/i.test(half) ? 12 : 0)) * HOUR + Number(minute) * MINUTE;
      const year = new Date(said).getUTCFullYear();
      const monthIndex = MONTHS.indexOf(month?.toLowerCase() ?? '?') / 3;
      const days = [0, 1].map((next) =>
        monthIndex >= 0 ? Date.UTC(year + next, monthIndex, Number(day)) : (Math.floor(said / DAY) + next) * DAY,
      );
      const shown = days.map((midnight) => midnight + timeOfDay).find((each) => each > said - MINUTE) ?? Number.NaN;
      return shown - zoneOffset(shown - (said - saidAt), zone);
    }) || undefined
  );
}
