/* The functions that the route table names. Each fails by filling the op's error. */
#pragma once

#include "routes/route_table.h"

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

/* api.c; the first is for a row that names an operation */
bool api_answer(struct call *call);
bool api_builds_get(struct call *call);
bool api_build_delete(struct call *call);
bool api_advisories_post(struct call *call);
bool api_bundles_get(struct call *call);

/* pages.c; the first is for a row that names a page */
bool pages_answer(struct call *call);
bool pages_table_get(struct call *call);
bool pages_find_post(struct call *call);
bool pages_static_get(struct call *call);

/* paste.c */
bool paste_diagnose_post(struct call *call);
bool paste_match_post(struct call *call);
bool paste_installer_get(struct call *call);
