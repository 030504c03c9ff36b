/** Things that a business numbers. A number after one of these words is an id, whatever it looks like. */
export const ENTITY =
  "order|user|customer|cust|account|tenant|sku|item|product|invoice|cart|job|task|message|msg|event|booking|ticket|shipment|coupon|session|record|row|id";

const SEPARATOR = String.raw`[\s:=#"'(\[：]{0,4}`;
/** The number ends here: it is not the start of an amount, a date or a duration. */
const END = String.raw`(?![\w%]|[.,:/-]\d| ?(?:[mnµ]?s|sec\w*|min\w*|[km]i?b|usd|eur|gbp|cny|元|毫秒|秒)(?![a-z]))`;

const CODE_LABEL = [
  "(?:status|error|err|exit|return|ret|response|resp|result|reply|http|sql|g?rpc|smtp|vendor|fault|failure|failed|declined?|rejected|reason|sub|with)[ _-]?code",
  String.raw`(?:^|[^\w\s]\s*)code|\scode(?==)`,
  String.raw`errno|exit(?:ed)?(?: with)?|signal|status|\b(?:win)?error(?= )|https?(?:/[\d.]{1,3})?|smtp|状态码?|错误码|响应码|返回码`,
].join("|");

/** The failures that HTTP and SMTP define. */
const STATUS = String.raw`(?:30[1-8]|4[01]\d|42[1-9]|431|45[0-5]|499|50\d|51[01]|52\d|53[05]|55[0-6])`;
const BEFORE_STATUS = [
  `(?<!(?:${ENTITY}) )(?:failed|failure|rejected|refused)|message failed`,
  "returne?[ds]|respond(?:ed|s)|replied|answered|response|reply|upstream|service|server|gateway|api|proxy|返回了?|失败",
  String.raw`(?:\b|(?:http|api|status|response|request|client|server|smtp|mail|send|gateway|upstream|fetch|feign|io|runtime)\w{0,20})(?:error|exception)`,
  String.raw`\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) \S{1,200} (?:[-=]>)?`,
].join("|");
/** As in "returned 500 rows" or "404 is unknown". */
const COUNTED = String.raw`(?! (?:[a-z]+(?<![su])s|of|is|was|has|does|not|out|more)\b)`;

const HOST = String.raw`(?:\d\.\d{1,3}\.\d{1,3}|:[\da-f]{1,4}\]|::[\da-f]{1,4}|localhost|\.(?:com|net|org|io|cn|dev|local|internal|svc)|(?:://|econn\w+ |etimedout |tcp |connect(?:ion)? to )[\w.-]{1,80})`;
/** From 32768 on, a port is one that the system picked for a single connection. */
const FIXED_PORT = String.raw`(?:[12]?\d{2,4}|3[01]\d{3}|50051)`;

/** Each rule matches at the first digit of a number that says what went wrong. */
const RULES = [
  // HTTP 503, exit status 137, "errcode": 40001, [Errno 111]
  String.raw`(?<=(?:${CODE_LABEL})(?: of| was| is|为|是)?${SEPARATOR}-?)\d{1,6}${END}`,
  // Request failed: 401
  `(?=${STATUS}${END})(?<=(?:${BEFORE_STATUS})(?: with)?(?: an?)?${SEPARATOR})\\d{3}${COUNTED}`,
  // 550 mailbox unavailable
  `^${STATUS}(?=$|[ :-]+[a-z])${END}${COUNTED}`,
  // 404 Client Error, a 502 response, [503] during [GET]
  String.raw`(?<![\w.-])${STATUS}\]? (?:(?:client |server )?error|response|status|during \[)|(?<=(?:got|received) (?:an? )?)${STATUS} from`,
  // got 502, want 200
  String.raw`(?<=(?:got|received) )${STATUS},? (?:but )?(?:want|expect)(?:ed)? 20[0-4]\b|(?<=(?:want|expect)(?:ed)? 20[0-4](?: ok)?,? (?:but )?(?:got|received) )${STATUS}${END}`,
  // SMTP's 550 5.1.1
  String.raw`(?<![\w.-])[45]\d\d[ -][45]\.\d\.\d|(?<=\b[45]\d\d[ -](?:[45]\.(?:\d\.)?)?)(?<=\b[45]\d\d[ -](?=[45]\.\d\.\d)[\d.]*)`,
  // A Python driver's (1062, "Duplicate entry")
  String.raw`(?<=(?:^|error\)?:? ?|['"]: )\()\d{3,5}, b?['"]`,
  // ORA-00060, E11000 duplicate key, SQLSTATE[40P01]
  String.raw`(?<=\b(?:ora|pls|tns|err|error|aadsts|pgrst)[-_]?)\d{3,6}\b|(?<=(?:^|: )E)\d{3,5}:? |(?<=sql ?state${SEPARATOR}\w{0,4})`,
  // The port that was called
  String.raw`(?<=${HOST}:|\bport[ =:]{1,2})${FIXED_PORT}(?![\w.]\d|\w|->)|(?<=[a-z\d]:)(?:1433|1521|3306|5432|5672|6379|9092|9200|11211|27017)\b`,
  // A name from the code: S3Exception, utf8, address1
  String.raw`[a-z\d]{1,30}(?:error|exception)\b|(?<=\b(?:utf-?|sha-?|md|base|u?int|float|ipv|oauth))\d{1,3}\b`,
  String.raw`(?<=(?:\b|_)(?:\w{0,20}(?:address|line|street|phone|name|email)|addr|tel|field|option)_?)\d(?![\w@])`,
  String.raw`(?<=(?:reading|setting|attribute|property|field|column|KeyError|argument|parameter|variable|because|constraint failed)\W{1,3}(?:\w{1,40}\.){0,4}[a-z_]{3,40})\d\b`,
  String.raw`(?<=\b[a-z_]{3,40})\d['"]? is (?:required|undefined|not defined|not a function)`,
];

/** "Could not send message: 401". What is sent has no number yet, so the word before it does not matter. */
const FINAL_STATUS = String.raw`(?=${STATUS}\.?$)(?<=(?:\b(?:send|post|push|call|notify)(?:ing)?\b.{0,60}|异常)[:：] ?)`;

const CODE = new RegExp(`${FINAL_STATUS}|(?<!(?:\\b|_)(?:${ENTITY})[ :=#_-]{0,2})(?:${RULES.join("|")})`, "imy");
const LONG_ID = /\b[\da-f]{8}(?:(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{4,})\b/gi;

/** In letters, so that nothing takes it for a number afterwards. */
function spelt(digits: string): string {
  return digits.replace(/\d/g, (digit) => "ghijklmnop".charAt(Number(digit)));
}

/**
 * The text with every number as 0, except those that say what went wrong: statuses, error codes, ports, and digits in
 * names. It is quick, and most occurrences of one cause have the same shape.
 */
export function shapeOf(text: string): string {
  return text.replace(LONG_ID, "0").replace(/\d+/g, (digits: string, at: number, whole: string) => {
    CODE.lastIndex = at;
    return CODE.test(whole) ? spelt(digits) : "0";
  });
}
