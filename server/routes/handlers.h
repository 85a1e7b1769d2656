/* The functions that the route table names. Each fails by filling the op's error. */
#pragma once

#include "routes/call.h"

/* simple.c */
bool simple_root_get(struct call *call);
bool simple_project_get(struct call *call);

/* transfer.c */
bool transfer_file_get(struct call *call);
bool transfer_prepare(struct call *call, bool (*keeps_field)(const char *key));
bool transfer_bundle_post(struct call *call);
bool transfer_patch_post(struct call *call);
bool transfer_upload_post(struct call *call);

/* status.c */
bool status_health_get(struct call *call);
bool status_metrics_get(struct call *call);

/* openapi.c */
bool openapi_get(struct call *call);

/* api.c */
bool api_builds_get(struct call *call);
bool api_build_get(struct call *call);
bool api_build_patch(struct call *call);
bool api_build_delete(struct call *call);
bool api_projects_get(struct call *call);
bool api_project_get(struct call *call);
bool api_project_patch(struct call *call);
bool api_project_delete(struct call *call);
bool api_advisories_get(struct call *call);
bool api_advisories_post(struct call *call);
bool api_advisory_get(struct call *call);
bool api_advisory_patch(struct call *call);
bool api_advisory_delete(struct call *call);
bool api_bundles_get(struct call *call);
bool api_bundle_get(struct call *call);
bool api_bundle_patch(struct call *call);
bool api_bundle_delete(struct call *call);

/* pages.c */
bool pages_table_get(struct call *call);
bool pages_project_get(struct call *call);
bool pages_build_get(struct call *call);
bool pages_bundles_get(struct call *call);
bool pages_bundle_get(struct call *call);
bool pages_advisories_get(struct call *call);
bool pages_find_get(struct call *call);
bool pages_find_post(struct call *call);
bool pages_upload_get(struct call *call);
bool pages_static_get(struct call *call);

/* paste.c */
bool paste_diagnose_post(struct call *call);
bool paste_match_post(struct call *call);
bool paste_installer_get(struct call *call);
