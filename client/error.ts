export { hasCode } from "./ground/error.ts";
