/* Every command, by the file that has it. */
#pragma once

#include "cli/command.h"

extern const struct command demo_command, build_list_command;
extern const struct command serve_command, upload_command, inspect_command;
extern const struct command token_create_command, token_list_command, token_revoke_command;
extern const struct command advisory_add_command, advisory_list_command, advisory_change_command,
    advisory_remove_command;
extern const struct command project_list_command, project_set_command, project_forget_command;
extern const struct command build_yank_command, build_delete_command, build_rescan_command;
extern const struct command bundle_add_command, bundle_list_command, bundle_remove_command,
    advisory_patch_command;
extern const struct command import_command, audit_command, export_command;
extern const struct command check_command, gc_command, backup_command, restore_command,
    move_command, log_command;
extern const struct command reference_add_command, reference_list_command, reference_reset_command;
extern const struct command view_set_command, view_list_command, view_remove_command;
extern const struct command upstream_add_command, upstream_list_command, upstream_remove_command,
    upstream_sync_command;
extern const struct command stage_list_command, stage_promote_command, stage_discard_command;
extern const struct command publisher_add_command, publisher_list_command, publisher_remove_command;
extern const struct command wanted_command;
