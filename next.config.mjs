const SECURITY_HEADERS = {
  "X-Content-Type-Options": "nosniff",
  "X-Frame-Options": "DENY",
  "Referrer-Policy": "same-origin",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Permissions-Policy": "camera=(), microphone=(), geolocation=(), payment=(), usb=()",
};

/** @type {import("next").NextConfig} */
const config = {
  distDir: process.env.GLASSMQ_CONSOLE_DIST ?? ".next",
  poweredByHeader: false,
  agentRules: false,
  devIndicators: false,
  // With `--dev`, Next.js would print the arguments of each action, passwords and message bodies among them.
  logging: { serverFunctions: false },
  images: { unoptimized: true },
  // `npm run types` checks the whole project. Next.js rewrites a tsconfig unless it extends another.
  typescript: { ignoreBuildErrors: true, tsconfigPath: "tsconfig.next.json" },
  experimental: {
    // Room for an edited copy of the largest body, in base64.
    serverActions: { bodySizeLimit: "8mb" },
    optimizePackageImports: ["radix-ui"],
  },
  async headers() {
    return [{ source: "/:path*", headers: Object.entries(SECURITY_HEADERS).map(([key, value]) => ({ key, value })) }];
  },
};

export default config;
