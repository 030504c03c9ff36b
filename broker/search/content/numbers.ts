const JSON_NUMBER = /^(-?)(0|[1-9]\d*)(?:\.(\d+))?(?:e([-+]?\d+))?$/i;
/** A little beyond the range of a double. */
const MOST_EXPONENT = 400;

/** -1250 is "-", "125" and 3. Zero has no sign. */
interface Decimal {
  sign: string;
  digits: string;
  exponent: number;
}

function readDecimal(text: string): Decimal | undefined {
  const [, sign = "", whole, fraction = "", power = "0"] = JSON_NUMBER.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const first = (whole + fraction).search(/[1-9]/);
  if (first < 0) return { sign: "", digits: "0", exponent: 0 };
  const digits = (whole + fraction).slice(first).replace(/0+$/, "");
  const exponent = whole.length - 1 - first + Number(power);
  return Math.abs(exponent) > MOST_EXPONENT ? undefined : { sign, digits, exponent };
}

function written({ sign, digits, exponent }: Decimal): string {
  if (exponent < 0) return `${sign}0.${"0".repeat(-exponent - 1)}${digits}`;
  const fraction = digits.slice(exponent + 1);
  return sign + digits.slice(0, exponent + 1).padEnd(exponent + 1, "0") + (fraction && `.${fraction}`);
}

/** The same number, not rounded, without an exponent or needless zeros. Undefined if the text is no number. */
export function plainNumber(text: string): string | undefined {
  const decimal = readDecimal(text);
  return decimal && written(decimal);
}

/** A body that writes the number with an exponent, and with one digit before the point, holds one of these. */
export function exponentClues(text: string): string[] {
  const decimal = readDecimal(text);
  if (!decimal || decimal.exponent === 0) return [];
  const mantissa = written({ ...decimal, exponent: 0 });
  if (mantissa.includes(".")) return [mantissa];
  // One digit and an "e" alone are in many hexadecimal ids.
  const starts = decimal.exponent < 0 ? ["-"] : ["+", "0", decimal.exponent];
  return [`${mantissa}.0`, ...starts.flatMap((start) => [`${mantissa}e${start}`, `${mantissa}E${start}`])];
}
