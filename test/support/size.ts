/** For the few cases whose real size would take minutes of CI's time. The smaller one runs the same code. */
export const sized = (full: number, quick: number) => (process.env.GLASSMQ_TEST_FULL_SIZE ? full : quick);
