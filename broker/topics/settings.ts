/** Applies a PUT: a field that is left out stays, and null restores its default. */
export function withChange<Settings extends object>(
  current: Settings,
  defaults: Settings,
  change: { [Field in keyof Settings]?: Settings[Field] | null },
): Settings {
  const next = { ...current };
  for (const field of Object.keys(defaults) as (keyof Settings)[]) {
    if (change[field] !== undefined) next[field] = change[field] ?? defaults[field];
  }
  return next;
}

/** The settings that differ, for the audit log. */
export function differences<Settings extends object>(before: Settings, after: Settings): Partial<Settings> {
  const differs = ([field, value]: [string, unknown]): boolean =>
    JSON.stringify(value) !== JSON.stringify(before[field as keyof Settings]);
  return Object.fromEntries(Object.entries(after).filter(differs)) as Partial<Settings>;
}
