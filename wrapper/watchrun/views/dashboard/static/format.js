// Numbers as people read them.

const UNITS = [[86400, "d", 3600, "h"], [3600, "h", 60, "m"], [60, "m", 1, "s"]];

export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  for (const [size, unit, lesser, lesserUnit] of UNITS) {
    const rest = Math.floor((whole % size) / lesser);
    if (whole >= size) return Math.floor(whole / size) + unit + (rest ? rest + lesserUnit : "");
  }
  return `${whole}s`;
}

export const percent = (share) => `${Math.round(share * 100)}%`;

// Times are those of the machine that has the runs, as in its reports and messages, whatever the
// browser's zone is. `at` is in seconds since the epoch, and `offset` in seconds east of UTC.
const clock = (fields) => {
  const format = new Intl.DateTimeFormat(undefined, { timeZone: "UTC", hourCycle: "h23", ...fields });
  return (at, offset) => (Number.isFinite(at) ? format.format((at + offset) * 1000) : "");
};

const DAY = { month: "short", day: "numeric" };
const MINUTE = { hour: "2-digit", minute: "2-digit" };
export const day = clock(DAY);
export const timeOfDay = clock({ ...MINUTE, second: "2-digit" });
export const dateAndTime = clock({ ...DAY, ...MINUTE, second: "2-digit" });

// An ISO 8601 time, as its own zone reads it.
export const asWritten = (stamp) => dateAndTime(Date.parse(`${stamp.slice(0, 19)}Z`) / 1000, 0);

// The zone's name, if the browser's own clock reads otherwise at that time.
export const foreignZone = ({ name, offset }, at) => (new Date(at * 1000).getTimezoneOffset() * -60 === offset ? "" : name);
