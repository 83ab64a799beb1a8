// Decides how much of the user's own choice of model a job gets. This is done at launch, so it is no part of a run's id.
import type { Host, ModelChoice, User } from "../hosts/host.ts";
import type { Job } from "../model/job.ts";
import type { HostSetting } from "./host-settings.ts";
import { sendsDummy, usesUsualKey } from "./login.ts";

/** `settings` are those of the job's arm and workspace. A model that they or the entry name outranks the user's. */
export function chooseModel(job: Job, host: Host, user: User, settings: readonly HostSetting[]): ModelChoice {
  const { host: entry, home } = job;
  const choice = host.findModelChoice?.(user, entry) ?? {};
  // The user's names for models are those of their own provider, and another may not know them.
  const hasOtherProvider = entry.api_key_env
    ? entry.base_url !== null || (choice.hasOtherProvider && !usesUsualKey(entry, host, user))
    : sendsDummy(entry, host, user, home);
  if (hasOtherProvider) return { model: entry.model };
  const isOverridden = settings.some(({ name }) => choice.overriddenBy?.test(name));
  return { ...choice, model: entry.model ?? ((!isOverridden && choice.model) || null) };
}
