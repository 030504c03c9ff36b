import type { ReactNode } from "react";
import { SignIn } from "@/components/shell/sign-in.tsx";
import { readSignOnOffer } from "@/components/shell/sign-on-routes.ts";

export default async function SignInPage(): Promise<ReactNode> {
  return <SignIn signOn={await readSignOnOffer()} />;
}
