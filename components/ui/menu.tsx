import clsx from "clsx";
import { Check, type LucideIcon } from "lucide-react";
import { DropdownMenu as Radix } from "radix-ui";
import type { ReactNode } from "react";

const ITEM =
  "flex h-8 cursor-pointer select-none items-center gap-2 rounded px-2 outline-none data-highlighted:bg-subtle";

/** `trigger` is one Button. */
export function Menu({ trigger, children }: { trigger: ReactNode; children: ReactNode }): ReactNode {
  return (
    <Radix.Root modal={false}>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          align="end"
          sideOffset={4}
          collisionPadding={8}
          className="z-50 min-w-44 rounded-lg border bg-surface p-1 shadow-lg outline-none"
        >
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface MenuItemProps {
  icon?: LucideIcon;
  danger?: boolean;
  onSelect(): void;
  children: ReactNode;
}

export function MenuItem({ icon: Icon, danger, onSelect, children }: MenuItemProps): ReactNode {
  return (
    <Radix.Item onSelect={onSelect} className={clsx(ITEM, danger && "text-bad")}>
      {Icon && <Icon className={clsx("size-3.5", !danger && "text-muted")} />}
      {children}
    </Radix.Item>
  );
}

interface MenuChoiceProps<Value extends string> {
  label: string;
  value: Value;
  options: Record<Value, string>;
  onChange(value: Value): void;
}

export function MenuChoice<Value extends string>({
  label,
  value,
  options,
  onChange,
}: MenuChoiceProps<Value>): ReactNode {
  return (
    <Radix.RadioGroup
      aria-label={label}
      value={value}
      onValueChange={(chosen) => onChange(chosen as Value)}
      className="mb-1 border-b pb-1"
    >
      <Radix.Label className="px-2 py-1.5 text-muted text-xs">{label}</Radix.Label>
      {Object.entries<string>(options).map(([option, text]) => (
        <Radix.RadioItem key={option} value={option} className={clsx(ITEM, "justify-between")}>
          {text}
          {option === value && <Check className="size-3.5" />}
        </Radix.RadioItem>
      ))}
    </Radix.RadioGroup>
  );
}
