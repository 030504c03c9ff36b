import { z } from "zod";
import { API_PREFIX, type Route } from "../contract/route.ts";
import { type RouteName, routes } from "../contract/routes/index.ts";
import { validate } from "../contract/validate.ts";
import { Components, capitalised } from "./openapi/components.ts";
import { type JsonSchema, toJsonSchema, typesOf } from "./openapi/json-schema.ts";
import { toVersion30 } from "./openapi/version-3-0.ts";

const DocumentQuery = z.object({ version: z.enum(["3.1", "3.0"]).default("3.1") });
type Version = z.output<typeof DocumentQuery>["version"];

const ProblemSchema = z.looseObject({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.string(),
  detail: z.string(),
});

const TEXT: JsonSchema = { type: "string" };

/** The answers that are not JSON. */
const DOWNLOADS: Partial<Record<RouteName, Record<string, JsonSchema>>> = {
  getMessageBody: { "application/octet-stream": { type: "string", format: "binary" } },
  exportDeliveries: {
    "application/x-ndjson": { ...TEXT, description: "One ExportedMessage on each line." },
    "text/csv": TEXT,
  },
};

const TAKE_IDEMPOTENCY_KEY: readonly RouteName[] = ["publish", "cancelByKey", "rescheduleByKey"];
const IDEMPOTENCY_KEY = { name: "Idempotency-Key", in: "header", required: false, schema: { ...TEXT, maxLength: 255 } };

/** A parameter is always text on the wire, so its type is that of the value that it is read as. */
function parameterSchema(input: JsonSchema, output: JsonSchema): JsonSchema {
  if (output.type === "integer") return output;
  const isBoolean = input.anyOf?.map((member) => member.enum?.join() ?? member.type).join() === "boolean,true,false";
  if (isBoolean) return { type: "boolean", description: input.description };
  return typesOf(input).length === 1 ? input : { ...TEXT, description: input.description };
}

function parameters(schema: z.ZodObject | undefined, place: "path" | "query", convert: Convert): object[] {
  if (!schema) return [];
  const { properties = {}, required = [] } = toJsonSchema(schema, "input");
  const outputs = toJsonSchema(schema, "output").properties ?? {};
  return Object.entries(properties).map(([name, input]) => ({
    name,
    in: place,
    required: required.includes(name),
    schema: convert(parameterSchema(input as JsonSchema, outputs[name] as JsonSchema)),
  }));
}

type Convert = (schema: JsonSchema) => JsonSchema;

function content(schemas: Record<string, JsonSchema>, convert: Convert): object {
  return Object.fromEntries(Object.entries(schemas).map(([type, schema]) => [type, { schema: convert(schema) }]));
}

function requestBody(body: z.ZodType, schema: JsonSchema, convert: Convert): object {
  // Without unions, the first form of a body stands for all: a batch for `publish`.
  const described = convert === toVersion30 ? (schema.anyOf?.[0] ?? schema) : schema;
  return { required: !body.safeParse({}).success, content: content({ "application/json": described }, convert) };
}

function operation(name: RouteName, route: Route, components: Components, convert: Convert): object {
  const title = capitalised(name);
  const answer = components.add(route.response, "output", `${title}Response`);
  const problem = { "application/problem+json": components.add(ProblemSchema, "output", "Problem") };
  return {
    operationId: name,
    summary: route.summary,
    parameters: [
      ...parameters(route.params, "path", convert),
      ...parameters(route.query, "query", convert),
      ...(TAKE_IDEMPOTENCY_KEY.includes(name) ? [IDEMPOTENCY_KEY] : []),
    ],
    requestBody: route.body && requestBody(route.body, components.add(route.body, "input", `${title}Request`), convert),
    responses: {
      [route.status ?? 200]: {
        description: "Done.",
        content: content(DOWNLOADS[name] ?? { "application/json": answer }, convert),
      },
      default: { description: "An RFC 9457 problem document.", content: content(problem, convert) },
    },
  };
}

export function openApiDocument(publicUrl: string, version: Version = "3.1"): object {
  const convert: Convert = version === "3.0" ? toVersion30 : (schema) => schema;
  const components = new Components();
  const paths: Record<string, object> = {};
  for (const [name, route] of Object.entries(routes) as [RouteName, Route][]) {
    const path = API_PREFIX + route.path;
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operation(name, route, components, convert) };
  }
  const schemas = Object.entries(components.schemas).map(([name, schema]) => [name, convert(schema)]);
  return {
    openapi: version === "3.0" ? "3.0.3" : "3.1.0",
    info: {
      title: "GlassMQ",
      version: "1",
      license: { name: "MIT", identifier: version === "3.0" ? undefined : "MIT" },
    },
    servers: [{ url: publicUrl }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: Object.fromEntries(schemas),
    },
  };
}

/** Answers `GET /openapi.json`. Each version of the document is made once. */
export function openApiHandler(publicUrl: string): (request: { query: unknown }) => Promise<object> {
  const documents: Partial<Record<Version, object>> = {};
  return async ({ query }) => {
    const { version } = validate(DocumentQuery, query, "query");
    documents[version] ??= openApiDocument(publicUrl, version);
    return documents[version];
  };
}
