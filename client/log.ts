export { firstLine, SILENT_LOG } from "./ground/log.ts";
