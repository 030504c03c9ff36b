import { randomBytes } from "node:crypto";

export interface OrderLine {
  /** A gift bundle has `parts` in place of a SKU. */
  sku?: string;
  parts?: string[];
  quantity: number;
  priceCents: number;
}

export interface Order {
  orderNo: string;
  customerId: number;
  phone: string;
  region: string;
  /** Some countries have no postal codes. */
  address: { city: string; zip?: string };
  coupon?: string;
  lines: OrderLine[];
  totalCents: number;
}

export const SKUS = ["KETTLE-12", "MUG-03", "TEAPOT-07", "GRINDER-21", "FILTER-40", "SCALE-05", "BEANS-250"];
const REGIONS = ["eu", "eu", "us", "us", "asia"];
const CITIES = ["Berlin", "Lyon", "Madrid", "Austin", "Denver", "Seoul", "Bangkok"];
const CITIES_WITHOUT_ZIP = ["Hong Kong", "Macau", "Dubai", "Doha"];
const COUPONS = ["WELCOME10", "SPRING15", "FREESHIP"];

export function chance(share: number): boolean {
  return Math.random() < share;
}

export function between(least: number, most: number): number {
  return least + Math.floor(Math.random() * (most - least + 1));
}

function oneOf(choices: string[]): string {
  return choices[between(0, choices.length - 1)] as string;
}

function newLine(): OrderLine {
  const item = chance(0.02) ? { parts: [oneOf(SKUS), oneOf(SKUS)] } : { sku: oneOf(SKUS) };
  return { ...item, quantity: between(1, 3), priceCents: between(4, 90) * 100 - 1 };
}

export function newOrder(serial: number): Order {
  const lines = Array.from({ length: between(1, 3) }, newLine);
  return {
    orderNo: `SO-${serial}`,
    customerId: between(10_000, 99_999),
    // Numbers from 555-0100 to 555-0199 belong to nobody.
    phone: chance(0.002) ? "555-01" : `+1-202-555-01${between(10, 99)}`,
    region: oneOf(REGIONS),
    address: chance(0.07)
      ? { city: oneOf(CITIES_WITHOUT_ZIP) }
      : { city: oneOf(CITIES), zip: String(between(10_000, 99_999)) },
    coupon: chance(0.4) ? oneOf(COUPONS) : undefined,
    lines,
    totalCents: lines.reduce((sum, line) => sum + line.quantity * line.priceCents, 0),
  };
}

export function newTraceparent(): string {
  return `00-${randomBytes(16).toString("hex")}-${randomBytes(8).toString("hex")}-01`;
}
