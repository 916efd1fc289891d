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

const clock = (fields) => {
  const format = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23", ...fields });
  return (date) => (Number.isNaN(date.getTime()) ? "" : format.format(date));
};

export const timeOfDay = clock({ second: "2-digit" });
export const dateAndTime = clock({ month: "short", day: "numeric", second: "2-digit" });
