export function textOf(form: FormData, name: string): string {
  return String(form.get(name) ?? "");
}

/** A typed or pasted list. No name or address holds a space, a comma or a semicolon of either script. */
export function readList(typed: string): string[] {
  return typed.match(/[^\s,;，；、]+/g) ?? [];
}

export function listOf(form: FormData, name: string): string[] {
  return readList(textOf(form, name));
}
