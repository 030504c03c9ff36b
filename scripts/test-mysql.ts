// `npm run test:mysql`: all of `npm test`, with every database that the tests start being MySQL 8.4 from conda-forge.
import { provideMysql } from "./conda.ts";

process.env.GLASSMQ_DATABASE_PROGRAM = provideMysql();
delete process.env.GLASSMQ_TEST_DATABASE_URL;
await import("./test.ts");
