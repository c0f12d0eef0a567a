import { DAY, HOUR, MINUTE, SECOND } from './duration.ts';

export const twoDigits = (value: number): string => String(value).padStart(2, '0');

/** By time zone. Building a formatter costs a hundred times as much as using it, and the history formats thousands of times. */
const formatters = new Map<string | undefined, Intl.DateTimeFormat>();
const FIELDS = { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', timeZoneName: 'short' } as const;

function fieldsOf(wall: number, timeZone: string | undefined): Record<string, string> {
  const formatter = formatters.get(timeZone) ?? new Intl.DateTimeFormat('en-GB', { ...FIELDS, timeZone });
  formatters.set(timeZone, formatter);
  const fields: Record<string, string> = {};
  for (const { type, value } of formatter.formatToParts(wall)) fields[type] = value;
  return fields;
}

/** The time in `timeZone`, with the date unless it is today. With no zone it is the host's time, and names the host's zone. */
export function formatTime(wall: number, today: number, timeZone: string | undefined): string {
  const { day, month, hour, minute, timeZoneName } = fieldsOf(wall, timeZone);
  const time = `${hour}:${minute}${timeZone ? '' : ` ${timeZoneName}`}`;
  const isToday = Math.abs(today - wall) < 2 * DAY && fieldsOf(today, timeZone).day === day;
  return isToday ? time : `${day} ${month} ${time}`;
}

export function formatDuration(ms: number): string {
  if (ms < MINUTE - SECOND / 2) return `${Math.max(0, Math.round(ms / SECOND))} s`;
  const minutes = Math.round(ms / MINUTE);
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.round(ms / HOUR);
  const [large, small] =
    ms < 2 * DAY
      ? [`${Math.floor(minutes / 60)} h`, minutes % 60 && `${minutes % 60} min`]
      : [`${Math.floor(hours / 24)} d`, hours % 24 && `${hours % 24} h`];
  return small ? `${large} ${small}` : large;
}
