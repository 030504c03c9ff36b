/** XXL-MQ's Java client ends each log with its own address and name. */
const TRAILER = /<br>\s?Other\s?:\s?IP\b/;
/** It puts this before an exception's message, and leaves out the exception's type. */
const THROWN = "consume error: ";

/** What the handler said, if the error is a log of XXL-MQ's client. Any other error is returned as it is. */
export function withoutXxlWrapping(error: string): string {
  const trailerAt = error.search(TRAILER);
  const log = trailerAt < 0 ? error : error.slice(0, trailerAt).replaceAll("<br>", "\n").trim();
  if (log === `${THROWN}null`) return "The handler threw an exception that has no message";
  if (trailerAt < 0) return error;
  const said = log.startsWith(THROWN) ? log.slice(THROWN.length) : log;
  return said === "" || said === "null" ? "The handler failed, and gave no reason" : said;
}
