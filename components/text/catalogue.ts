import { admin } from "./areas/admin.ts";
import { amqp } from "./areas/amqp.ts";
import { audit } from "./areas/audit.ts";
import { common } from "./areas/common.ts";
import { configure } from "./areas/configure.ts";
import { deadLetters } from "./areas/dead-letters.ts";
import { erasure } from "./areas/erasure.ts";
import { fields } from "./areas/fields.ts";
import { group } from "./areas/group.ts";
import { message } from "./areas/message.ts";
import { messages } from "./areas/messages.ts";
import { operations } from "./areas/operations.ts";
import { overview } from "./areas/overview.ts";
import { problems } from "./areas/problems.ts";
import { refusals } from "./areas/refusals.ts";
import { releases } from "./areas/releases.ts";
import { risks } from "./areas/risks.ts";
import { schedules } from "./areas/schedules.ts";
import { search } from "./areas/search.ts";
import { shell } from "./areas/shell.ts";
import type { Locale } from "./locales.ts";

const AREAS = {
  admin,
  amqp,
  audit,
  common,
  configure,
  deadLetters,
  erasure,
  fields,
  group,
  message,
  messages,
  operations,
  overview,
  problems,
  refusals,
  releases,
  risks,
  schedules,
  search,
  shell,
};

type Catalogue = { [Area in keyof typeof AREAS]: (typeof AREAS)[Area]["en"] };

declare module "use-intl" {
  interface AppConfig {
    Locale: Locale;
    Messages: Catalogue;
  }
}

export function catalogue(locale: Locale): Catalogue {
  const language = locale === "en" ? "en" : "zh";
  return Object.fromEntries(Object.entries(AREAS).map(([name, texts]) => [name, texts[language]])) as Catalogue;
}
