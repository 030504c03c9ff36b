interface Texts {
  [key: string]: string | Texts;
}

type SameKeys<T> = { [Key in keyof T]: T[Key] extends string ? string : SameKeys<T[Key]> };

/** The ICU messages of one part of the console. A key that one language lacks is a type error. */
export function area<const English extends Texts>(
  en: English,
  zh: NoInfer<SameKeys<English>>,
): { en: English; zh: SameKeys<English> } {
  return { en, zh };
}
