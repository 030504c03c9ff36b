// `npm run test:long`: all of `npm test`, and the tests that take too long for it.
process.env.GLASSMQ_TEST_LONG = "1";
await import("./test.ts");

export {};
