/* What the guest is, learnt without a call into the GPU's driver. */
#pragma once

void facts_report(void);
const char *facts_own_hash(void);
