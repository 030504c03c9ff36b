/** Causes that are finer than a problem's code. The console has its own words for each. */
export type RefusalReason =
  | "answer_lost"
  | "binding_gone"
  | "bodies_hidden"
  | "changed_meanwhile"
  | "channel_busy"
  | "channel_in_use"
  | "group_not_empty"
  | "last_admin"
  | "name_taken"
  | "notice_outdated"
  | "channel_off"
  | "operation_moved_on"
  | "own_topics_only"
  | "partitions_fixed"
  | "provider_user"
  | "queue_takes_no_filter"
  | "release_too_wide"
  | "rule_exists"
  | "storage_full"
  | "stream_needs_empty_topic"
  | "too_many"
  | "too_many_guesses"
  | "topic_locked"
  | "topic_not_covered"
  | "topic_not_empty";

/** What a field's value must be. Some come with a `min`, a `max` or a `value`. */
export type FieldRule =
  | "at_least"
  | "at_most"
  | "base64"
  | "before_end"
  | "choice"
  | "exists"
  | "field_path"
  | "future"
  | "holds_erased_value"
  | "login_name"
  | "max_bytes"
  | "max_entries"
  | "min_entries"
  | "min_length"
  | "name"
  | "no_repeats"
  | "past"
  | "readers_only"
  | "required"
  | "right_password"
  | "too_far_ahead"
  | "with_deliveries";

export interface ProblemExtensions {
  reason?: RefusalReason;
  /** The path of the field at fault, such as `deadLetter.topic`. */
  field?: string;
  rule?: FieldRule;
  [name: string]: unknown;
}

/** The options of a refinement, which `validate` passes on to its problem. */
export function breaks(rule: FieldRule, message: string, limits: object = {}): { message: string; params: object } {
  return { message, params: { rule, ...limits } };
}
