export { startSignOn as GET } from "@/components/shell/sign-on-routes.ts";
