export { pause } from "./ground/outage.ts";
