# Generated from the OpenAPI document by proto/generate. Do not edit.
"""The bodies of Snug's requests and replies."""

from decimal import Decimal
from typing import Any, Literal, Required, TypeAlias, TypedDict

from ._amounts import Amount


class PlatformLimiterClearCacheResponse(TypedDict, total=False):
    cleared: Required[bool]


class PlatformLimiterLimit(TypedDict, total=False):
    etag: str
    max_requests: int
    window_seconds: int


class PlatformLimiterRefusal(TypedDict, total=False):
    error: str
    index: int
    msg: str
    reason: str


class PlatformLimiterDryRunResponse(TypedDict, total=False):
    refusals: Required[list[PlatformLimiterRefusal]]


class PlatformLimiterEndpointRule(TypedDict, total=False):
    always: bool
    created_at: str | None
    endpoint: str
    etag: str
    id: str
    ignored_for: list[str]
    max_requests: int
    updated_at: str | None
    window_seconds: int


class PlatformLimiterListEndpointsResponse(TypedDict, total=False):
    endpoints: Required[list[PlatformLimiterEndpointRule]]
    page: Required[int]
    page_size: Required[int]
    total: Required[int]


class PlatformLimiterDeleteEndpointResponse(TypedDict, total=False):
    deleted: Required[bool]


class PlatformLimiterModuleRule(TypedDict, total=False):
    always: bool
    created_at: str | None
    etag: str
    ignored_for: list[str]
    max_requests: int
    module: str
    updated_at: str | None
    window_seconds: int


class PlatformLimiterListModulesResponse(TypedDict, total=False):
    modules: Required[list[PlatformLimiterModuleRule]]
    page: Required[int]
    page_size: Required[int]
    total: Required[int]


class PlatformLimiterDeleteModuleResponse(TypedDict, total=False):
    deleted: Required[bool]


PlatformLimiterSource: TypeAlias = Literal["bypass", "custom_limit", "tier", "default", "module", "endpoint"]


class PlatformLimiterMatchedLimit(TypedDict, total=False):
    charged: bool
    max_requests: int
    name: str
    reason: str
    remaining: int | None
    source: PlatformLimiterSource
    window_seconds: int


class PlatformLimiterResolveResponse(TypedDict, total=False):
    bypass: Required[bool]
    endpoint: Required[str]
    limits: Required[list[PlatformLimiterMatchedLimit]]
    principal_id: Required[str]


class PlatformLimiterTier(TypedDict, total=False):
    created_at: str | None
    etag: str
    max_requests: int
    name: str
    updated_at: str | None
    window_seconds: int


class PlatformLimiterListTiersResponse(TypedDict, total=False):
    page: Required[int]
    page_size: Required[int]
    tiers: Required[list[PlatformLimiterTier]]
    total: Required[int]


class PlatformLimiterDeleteTierResponse(TypedDict, total=False):
    deleted: Required[bool]


class PlatformLimiterCustomLimit(TypedDict, total=False):
    endpoint: str
    max_requests: int
    window_seconds: int


class PlatformLimiterUser(TypedDict, total=False):
    bypass: bool
    created_at: str | None
    custom_limits: list[PlatformLimiterCustomLimit]
    etag: str
    principal_id: str
    tier: str | None
    updated_at: str | None


class PlatformLimiterListUsersResponse(TypedDict, total=False):
    page: Required[int]
    page_size: Required[int]
    total: Required[int]
    users: Required[list[PlatformLimiterUser]]


class PlatformLimiterDeleteUserResponse(TypedDict, total=False):
    deleted: Required[bool]


class MeterBlockedBy(TypedDict, total=False):
    metric: str
    user_id: str


class ThrottleLimitStatus(TypedDict, total=False):
    blocking: bool
    limit: int
    name: str
    remaining: int
    reset_after_seconds: int


class ThrottleCheckResponse(TypedDict, total=False):
    allowed: Required[bool]
    blocking: bool
    consume_token: str
    cost: Required[int]
    exceeds_capacity: bool
    headers: dict[str, str]
    limit: Required[int]
    limits: list[ThrottleLimitStatus]
    reason: str
    remaining: Required[int]
    reset_after_seconds: Required[int]
    reset_at: Required[int]
    retry_after_ms: int
    slot_expires_at: str | None
    wait_ms: int | None
    would_deny: bool


AdmissionReason: TypeAlias = Literal["bad_key", "suspended", "feature", "rate", "budget"]

MeterReservationStatus: TypeAlias = Literal["reserved", "committed", "expired"]


class MeterReserveResponse(TypedDict, total=False):
    differs: bool
    expires_at: str | None
    reservation_id: Required[str]
    reserved_units: Decimal | None
    status: Required[MeterReservationStatus]


class AdmissionAdmitResponse(TypedDict, total=False):
    allowed: Required[bool]
    blocked_by: MeterBlockedBy | None
    decision: ThrottleCheckResponse | None
    degraded: Required[bool]
    headers: Required[dict[str, str]]
    reason: AdmissionReason | None
    reservation: MeterReserveResponse | None
    retry_after_seconds: int | None
    subject: str
    ticket: str | None
    user_id: str | None


class AuditAuditEntry(TypedDict, total=False):
    abridged: bool
    after: Any
    at: str | None
    before: Any
    id: str
    key_id: str | None
    user_id: str | None
    what: str
    who: str


class AuditListAuditEntriesResponse(TypedDict, total=False):
    entries: Required[list[AuditAuditEntry]]
    next_cursor: str | None


class CallerIdentifyResponse(TypedDict, total=False):
    access: Required[str]
    principal_id: Required[str]
    scopes: Required[list[str]]


KeysAccess: TypeAlias = Literal["read", "use", "full", "none"]


class KeysKey(TypedDict, total=False):
    access: KeysAccess
    bypass: bool
    created_at: str | None
    created_by: str
    expires_at: str | None
    hint: str
    id: str
    last_used_at: str | None
    name: str
    parent_id: str | None
    revoked_at: str | None
    scopes: list[str]
    secret: str
    sub: str


class KeysListKeysResponse(TypedDict, total=False):
    keys: Required[list[KeysKey]]
    page: Required[int]
    page_size: Required[int]
    total: Required[int]


class KeysVerifyKeyResponse(TypedDict, total=False):
    id: str
    name: str
    sub: str
    valid: Required[bool]


class KeysRevokeKeyResponse(TypedDict, total=False):
    also_revoked: Required[int]
    kept: Required[int]
    revoked: Required[bool]


class MeterCharge(TypedDict, total=False):
    amount: Decimal | None
    created_at: str | None
    currency: str
    description: str
    idempotency_key: str
    statement_id: str | None
    user_id: str
    voided: bool


class MeterListChargesResponse(TypedDict, total=False):
    charges: Required[list[MeterCharge]]
    page: Required[int]
    page_size: Required[int]
    total: Required[int]


class MeterCreateChargeResponse(TypedDict, total=False):
    amount: Decimal | None
    created_at: str | None
    currency: Required[str]
    description: Required[str]
    differs: bool
    duplicate: Required[bool]
    idempotency_key: Required[str]
    statement_id: str | None
    user_id: Required[str]
    voided: bool


class MeterVoidChargeResponse(TypedDict, total=False):
    charge: MeterCharge | None
    voided: Required[bool]


MeterClose = TypedDict(
    "MeterClose", {"finished": bool, "from": str | None, "timezone": str, "to": str | None}, total=False
)


class MeterListClosesResponse(TypedDict, total=False):
    closes: Required[list[MeterClose]]


MeterPackageSpan = TypedDict(
    "MeterPackageSpan",
    {"from": str | None, "package": str, "seats": int, "to": str | None, "version": int},
    total=False,
)


class MeterPendingChange(TypedDict, total=False):
    at: str | None
    package: str | None
    seats: int | None


class MeterSubscription(TypedDict, total=False):
    cycle_end: str | None
    cycle_start: str | None
    package: str
    paid_until: str | None
    pending: MeterPendingChange | None
    seats: int
    version: int


class MeterCustomer(TypedDict, total=False):
    address: str
    email: str | None
    etag: str
    features: dict[str, Any]
    history: list[MeterPackageSpan]
    id: str
    metadata: dict[str, Any]
    name: str | None
    pending: MeterPendingChange | None
    subscription: MeterSubscription | None
    subscription_etag: str
    suspended: bool


class MeterListCustomersResponse(TypedDict, total=False):
    customers: Required[list[MeterCustomer]]
    next_cursor: str | None
    page: Required[int]
    page_size: Required[int]
    total: Required[int]


class MeterCreatePortalLinkResponse(TypedDict, total=False):
    expires_at: str | None
    key_id: Required[str]
    url: Required[str]


class MeterLineGrant(TypedDict, total=False):
    amount: Decimal | None
    description: str
    idempotency_key: str


MeterLineKind: TypeAlias = Literal["usage", "credit", "adjustment", "charge", "fee", "minimum", "waiver", "balance"]


class MeterLineRate(TypedDict, total=False):
    amount: Decimal | None
    flat: Decimal | None
    per_unit: Decimal | None
    units: Decimal | None


MeterInterval: TypeAlias = Literal["month", "year"]


class MeterTermPrice(TypedDict, total=False):
    fee: Decimal | None
    interval: MeterInterval
    seat_fee: Decimal | None


MeterStatementLine = TypedDict(
    "MeterStatementLine",
    {
        "amount": Decimal | None,
        "description": str,
        "from": str | None,
        "grants": list[MeterLineGrant],
        "idempotency_key": str,
        "kind": MeterLineKind,
        "metric": str | None,
        "package": str,
        "rates": list[MeterLineRate],
        "seats": int | None,
        "statement_id": str | None,
        "term_price": MeterTermPrice | None,
        "to": str | None,
        "units": Decimal | None,
        "when": dict[str, str],
    },
    total=False,
)

MeterPaymentStatus: TypeAlias = Literal["open", "paid", "failed", "void"]


class MeterPayment(TypedDict, total=False):
    reference: str
    status: MeterPaymentStatus


MeterStatement = TypedDict(
    "MeterStatement",
    {
        "closed_at": str | None,
        "currency": str,
        "from": str | None,
        "id": str | None,
        "lines": list[MeterStatementLine],
        "number": int | None,
        "package": str,
        "payment": MeterPayment | None,
        "timezone": str,
        "to": str | None,
        "total": Decimal | None,
        "user_id": str,
    },
    total=False,
)


class MeterCancelSubscriptionResponse(TypedDict, total=False):
    address: str
    email: str | None
    etag: str
    features: dict[str, Any]
    history: list[MeterPackageSpan]
    id: str
    metadata: dict[str, Any]
    name: str | None
    pending: MeterPendingChange | None
    subscription: MeterSubscription | None
    subscription_etag: str
    suspended: bool
    statements: list[MeterStatement]


class MeterSubscribeResponse(TypedDict, total=False):
    address: str
    email: str | None
    etag: str
    features: dict[str, Any]
    history: list[MeterPackageSpan]
    id: str
    metadata: dict[str, Any]
    name: str | None
    pending: MeterPendingChange | None
    subscription: MeterSubscription | None
    subscription_etag: str
    suspended: bool
    statements: list[MeterStatement]


class MeterGetUpcomingResponse(TypedDict, total=False):
    statements: Required[list[MeterStatement]]


class MeterRefusal(TypedDict, total=False):
    error: str
    index: int
    msg: str
    reason: str


class MeterDryRunResponse(TypedDict, total=False):
    refusals: Required[list[MeterRefusal]]


class MeterEraseResponse(TypedDict, total=False):
    erased: Required[bool]


MeterEventStatus: TypeAlias = Literal["accepted", "duplicate", "rejected_quota", "rejected_invalid"]


class MeterEventResult(TypedDict, total=False):
    blocked_by: MeterBlockedBy | None
    bucket: str | None
    differs: bool
    idempotency_key: str
    ignored: list[str]
    msg: str
    reason: str
    status: MeterEventStatus


class MeterIngestResponse(TypedDict, total=False):
    accepted: Required[int]
    duplicates: Required[int]
    rejected: Required[int]
    results: Required[list[MeterEventResult]]


MeterAggregation: TypeAlias = Literal["sum", "count", "max", "latest", "unique_count"]

MeterStepMode: TypeAlias = Literal["graduated", "volume"]


class MeterStep(TypedDict, total=False):
    flat: Decimal | None
    per_unit: Decimal | None
    up_to: Decimal | None


class MeterPriceRule(TypedDict, total=False):
    mode: MeterStepMode
    per_unit: Decimal | None
    steps: list[MeterStep]
    when: dict[str, str]


class MeterPrice(TypedDict, total=False):
    currency: str
    factor: Decimal | None
    mode: MeterStepMode
    per_unit: Decimal | None
    rules: list[MeterPriceRule]
    steps: list[MeterStep]


class MeterMemberLimits(TypedDict, total=False):
    hard_limit: Decimal | None
    soft_limit: Decimal | None


class MeterTier(TypedDict, total=False):
    hard_limit: Decimal | None
    member: MeterMemberLimits | None
    soft_limit: Decimal | None


MeterWindow: TypeAlias = Literal["day", "month", "billing_cycle", "prepaid", "week"]


class MeterQuota(TypedDict, total=False):
    alert_on_credit_spent: bool
    alert_on_reserve: bool
    alert_percents: list[int]
    enabled: bool | None
    hard_limit: Decimal | None
    member: MeterTier | None
    rearm_alerts: bool
    soft_limit: Decimal | None
    tiers: dict[str, MeterTier]
    timezone: str
    window: MeterWindow


MeterMeasure: TypeAlias = Literal["cost", "units"]


class MeterSources(TypedDict, total=False):
    currency: str
    measure: MeterMeasure
    metrics: list[str]


class MeterMetric(TypedDict, total=False):
    aggregation: MeterAggregation
    created_at: str | None
    delegates_only: bool
    description: str
    dimensions: list[str]
    etag: str
    name: str
    nested: bool
    next_price_at: str | None
    price: MeterPrice | None
    quota: MeterQuota | None
    retain_days: int | None
    sources: MeterSources | None
    unique_by: str
    unit: str
    updated_at: str | None
    wallet: bool


class MeterListMetricsResponse(TypedDict, total=False):
    metrics: Required[list[MeterMetric]]
    page: Required[int]
    page_size: Required[int]
    total: Required[int]


class MeterDeleteMetricResponse(TypedDict, total=False):
    deleted: Required[bool]


class MeterAlarm(TypedDict, total=False):
    alarm_id: str
    limit: Decimal | None
    metric: str
    scope: str
    status: str
    threshold: str
    triggered_at: str | None
    usage: Decimal | None
    window_end: str | None
    window_start: str | None


class MeterListAlarmsResponse(TypedDict, total=False):
    alarms: Required[list[MeterAlarm]]
    count: Required[int]
    next_cursor: str | None
    page: Required[int]
    page_size: Required[int]
    total: Required[int]


class MeterCheckResponse(TypedDict, total=False):
    allowed: Required[bool]
    blocked_by: MeterBlockedBy | None
    current_usage: Decimal | None
    hard_limit: Decimal | None
    hard_limit_exceeded: Required[bool]
    planned_units: Decimal | None
    reason: str
    remaining: Decimal | None
    reserved_units: Decimal | None
    soft_limit: Decimal | None
    soft_limit_exceeded: Required[bool]
    window_end: str | None
    window_start: str | None


class MeterCommitResponse(TypedDict, total=False):
    committed_units: Decimal | None
    event_key: str
    released_units: Decimal | None
    reservation_id: Required[str]
    status: Required[MeterReservationStatus]


class MeterRecordedEvent(TypedDict, total=False):
    allow_overage: bool
    dimensions: dict[str, str]
    idempotency_key: str
    metric: str
    timestamp: str | None
    units: Decimal | None
    user_id: str
    voided: bool


class MeterListEventsResponse(TypedDict, total=False):
    events: Required[list[MeterRecordedEvent]]
    next_cursor: str | None


MeterGrantStatus: TypeAlias = Literal["pending", "active", "spent", "expired", "voided"]


class MeterGrant(TypedDict, total=False):
    created_at: str | None
    description: str
    effective_at: str | None
    expires_at: str | None
    idempotency_key: str
    priority: int
    remaining: Decimal | None
    reserved_units: Decimal | None
    spent: Decimal | None
    status: MeterGrantStatus
    units: Decimal | None
    user_id: str


class MeterListGrantsResponse(TypedDict, total=False):
    grants: Required[list[MeterGrant]]
    page: Required[int]
    page_size: Required[int]
    total: Required[int]


class MeterCreateGrantResponse(TypedDict, total=False):
    created_at: str | None
    description: Required[str]
    differs: bool
    duplicate: Required[bool]
    effective_at: str | None
    expires_at: str | None
    idempotency_key: Required[str]
    priority: Required[int]
    total_granted: Decimal | None
    units: Decimal | None
    user_id: Required[str]


class MeterVoidGrantResponse(TypedDict, total=False):
    grant: MeterGrant | None
    taken_back: Decimal | None
    voided: Required[bool]


class MeterDatedPrice(TypedDict, total=False):
    currency: str
    effective_from: str | None
    etag: str
    factor: Decimal | None
    id: str
    mode: MeterStepMode
    per_unit: Decimal | None
    rules: list[MeterPriceRule]
    steps: list[MeterStep]
    user_id: str | None


class MeterListPricesResponse(TypedDict, total=False):
    etag: Required[str]
    prices: Required[list[MeterDatedPrice]]


class MeterDeletePriceResponse(TypedDict, total=False):
    deleted: Required[bool]
    etag: Required[str]


class MeterEntry(TypedDict, total=False):
    key: str
    value: Decimal | None


class MeterGetTopResponse(TypedDict, total=False):
    entries: Required[list[MeterEntry]]


class MeterBucket(TypedDict, total=False):
    start: str | None
    value: Decimal | None


class MeterGroup(TypedDict, total=False):
    buckets: list[MeterBucket]
    key: str
    total: Decimal | None


class MeterGetUsageResponse(TypedDict, total=False):
    buckets: Required[list[MeterBucket]]
    groups: Required[list[MeterGroup]]
    rest: MeterGroup | None
    rest_groups: int | None
    total: Decimal | None


class MeterUser(TypedDict, total=False):
    billing_anchor: str | None
    etag: str
    hard_limit: Decimal | None
    soft_limit: Decimal | None
    tier: str | None
    user_id: str


class MeterListUsersResponse(TypedDict, total=False):
    next_cursor: str | None
    page: Required[int]
    page_size: Required[int]
    total: Required[int]
    users: Required[list[MeterUser]]


class MeterDeleteUserResponse(TypedDict, total=False):
    deleted: Required[bool]


class MeterVoidResponse(TypedDict, total=False):
    units: Decimal | None
    voided: Required[bool]


class MeterUserBudget(TypedDict, total=False):
    check: MeterCheckResponse | None
    credit_remaining: Decimal | None
    currency: str | None
    description: str
    feeds: list[str]
    grants: list[MeterGrant]
    metric: str
    unit: str


class MeterPackageCredit(TypedDict, total=False):
    metric: str
    per_seat: bool
    rollover_cycles: int
    units: Decimal | None


class MeterMinimum(TypedDict, total=False):
    amount: Decimal | None
    wallet: str


class MeterTrial(TypedDict, total=False):
    days: int
    then: str


class MeterPackage(TypedDict, total=False):
    created_at: str | None
    credits: list[MeterPackageCredit]
    currency: str
    etag: str
    features: dict[str, Any]
    fee: Decimal | None
    id: str
    interval: MeterInterval
    minimum: MeterMinimum | None
    name: str
    platform_tier: str
    prices: dict[str, MeterPrice]
    seat_fee: Decimal | None
    tier: str
    trial: MeterTrial | None
    updated_at: str | None
    version: int
    waive_usage: bool


class MeterRefusalCount(TypedDict, total=False):
    blocked_by: MeterBlockedBy | None
    count: int
    largest: Decimal | None
    metric: str | None
    reason: str
    start: str | None
    user_id: str


class MeterListRefusalsResponse(TypedDict, total=False):
    next_cursor: str | None
    refusals: Required[list[MeterRefusalCount]]


class MeterSender(TypedDict, total=False):
    address: str
    email: str
    etag: str
    name: str
    note: str


class MeterListStatementsResponse(TypedDict, total=False):
    next_cursor: str | None
    statements: Required[list[MeterStatement]]
    total: Required[int]


class MeterGetOverviewResponse(TypedDict, total=False):
    as_of: str | None
    billed_to: Required[str]
    budgets: Required[list[MeterUserBudget]]
    currency: Required[str]
    customer: MeterCustomer | None
    package: MeterPackage | None
    refusals: MeterListRefusalsResponse | None
    sender: MeterSender | None
    statements: MeterListStatementsResponse | None
    upcoming: Required[list[MeterStatement]]
    user_id: Required[str]


class MeterListPackagesResponse(TypedDict, total=False):
    packages: Required[list[MeterPackage]]
    page: Required[int]
    page_size: Required[int]
    total: Required[int]


class MeterDeletePackageResponse(TypedDict, total=False):
    deleted: Required[bool]


class MeterPackageVersion(TypedDict, total=False):
    migrating: int
    package: MeterPackage | None
    subscribers: int


class MeterListPackageVersionsResponse(TypedDict, total=False):
    versions: Required[list[MeterPackageVersion]]


MeterReportLine = TypedDict(
    "MeterReportLine",
    {"amount": Decimal | None, "from": str | None, "units": Decimal | None, "when": dict[str, str]},
    total=False,
)


class MeterRow(TypedDict, total=False):
    amount: Decimal | None
    currency: str | None
    lines: list[MeterReportLine]
    metric: str
    units: Decimal | None
    user_id: str


class MeterGetReportResponse(TypedDict, total=False):
    rows: Required[list[MeterRow]]


class MeterRevenue(TypedDict, total=False):
    credit: Decimal | None
    currency: str
    failed: Decimal | None
    fees: Decimal | None
    month: str | None
    open: Decimal | None
    other: Decimal | None
    package: str | None
    paid: Decimal | None
    total: Decimal | None
    usage: Decimal | None
    voided: Decimal | None
    waivers: Decimal | None


class MeterGetRevenueResponse(TypedDict, total=False):
    as_of: str | None
    months: Required[list[MeterRevenue]]
    packages: Required[list[MeterRevenue]]
    rows: Required[list[MeterRevenue]]
    totals: Required[list[MeterRevenue]]


class MeterCurrencyTotal(TypedDict, total=False):
    currency: str
    total: Decimal | None


class MeterCloseStatementsResponse(TypedDict, total=False):
    next_cursor: str | None
    preview_cursor: str | None
    skipped: Required[list[str]]
    statements: Required[list[MeterStatement]]
    total: Required[int]
    totals: list[MeterCurrencyTotal]


class MeterResendWebhooksResponse(TypedDict, total=False):
    resent: Required[int]


class PlatformLimiterGetBudgetResponse(TypedDict, total=False):
    bypass: Required[bool]
    endpoint: Required[str]
    endpoint_override_active: Required[bool]
    limit: Required[int]
    principal_id: Required[str]
    remaining: Required[int]
    rule: str | None
    source: Required[PlatformLimiterSource]
    tier: str | None
    window_seconds: Required[int]


class AdmissionSettleResponse(TypedDict, total=False):
    committed_units: Decimal | None
    cost_refunded: Required[int]
    degraded: Required[bool]


class ThrottleCheckResult(TypedDict, total=False):
    allowed: bool
    blocking: bool
    consume_token: str
    cost: int
    exceeds_capacity: bool
    headers: dict[str, str]
    limit: int
    limits: list[ThrottleLimitStatus]
    reason: str
    remaining: int
    reset_after_seconds: int
    reset_at: int
    retry_after_ms: int
    slot_expires_at: str | None
    wait_ms: int | None
    would_deny: bool
    error: str
    msg: str


class ThrottleBatchCheckResponse(TypedDict, total=False):
    allowed: Required[bool]
    results: Required[list[ThrottleCheckResult]]


class ThrottleRefusal(TypedDict, total=False):
    error: str
    index: int
    msg: str
    reason: str


class ThrottleDryRunResponse(TypedDict, total=False):
    refusals: Required[list[ThrottleRefusal]]


class ThrottleAction(TypedDict, total=False):
    cost: int | None


ThrottleEnforcement: TypeAlias = Literal["soft", "hard"]

ThrottleAlgorithm: TypeAlias = Literal["token_bucket", "fixed_window", "sliding_window", "concurrency"]

ThrottleCounts: TypeAlias = Literal["cost", "calls"]


class ThrottleLimits(TypedDict, total=False):
    algorithm: ThrottleAlgorithm
    burst: int | None
    counts: ThrottleCounts
    max_requests: int
    name: str
    timezone: str
    window_seconds: int


ThrottleHeadersMode: TypeAlias = Literal["both", "standard", "legacy", "structured"]


class ThrottleTier(TypedDict, total=False):
    extra_limits: list[ThrottleLimits]
    limits: ThrottleLimits | None


class ThrottlePlan(TypedDict, total=False):
    actions: dict[str, ThrottleAction]
    created_at: str | None
    customer_prefix: str | None
    description: str
    enforcement: ThrottleEnforcement
    etag: str
    extra_limits: list[ThrottleLimits]
    headers_mode: ThrottleHeadersMode
    id: str
    limits: ThrottleLimits | None
    max_cost: int | None
    owner: str
    refund_window_seconds: int | None
    shadow: bool
    strict_actions: bool
    subject_namespaces: list[str]
    tags: list[str]
    tiers: dict[str, ThrottleTier]
    updated_at: str | None


class ThrottleListPlansResponse(TypedDict, total=False):
    page: Required[int]
    page_size: Required[int]
    plans: Required[list[ThrottlePlan]]
    read_only: bool
    total: Required[int]


class ThrottleDeletePlanResponse(TypedDict, total=False):
    deleted: Required[bool]


class ThrottleActivityMinute(TypedDict, total=False):
    allowed: int
    denied: int
    start: str | None


class ThrottleSubjectCount(TypedDict, total=False):
    count: int
    subject: str


class ThrottleGetActivityResponse(TypedDict, total=False):
    series: Required[list[ThrottleActivityMinute]]
    top_allowed: Required[list[ThrottleSubjectCount]]
    top_denied: Required[list[ThrottleSubjectCount]]
    total_allowed: int
    total_denied: int


class ThrottleDenial(TypedDict, total=False):
    count: int
    limit: str
    start: str | None


class ThrottleListDenialsResponse(TypedDict, total=False):
    denials: Required[list[ThrottleDenial]]


Activity: TypeAlias = ThrottleGetActivityResponse | ThrottleListDenialsResponse


class ThrottleDeleteOverrideResponse(TypedDict, total=False):
    deleted: Required[bool]


class ThrottleOverride(TypedDict, total=False):
    etag: str
    extra_limits: list[ThrottleLimits]
    limits: ThrottleLimits | None
    subject: Required[str]
    tier: str


class ThrottleListOverridesResponse(TypedDict, total=False):
    overrides: Required[list[ThrottleOverride]]
    page: Required[int]
    page_size: Required[int]
    total: Required[int]


class ThrottlePeekResponse(TypedDict, total=False):
    limit: Required[int]
    limits: list[ThrottleLimitStatus]
    remaining: Required[int]
    reset_after_seconds: Required[int]
    reset_at: Required[int]


class ThrottleRefundResponse(TypedDict, total=False):
    cost_refunded: Required[int]
    refunded: Required[bool]


class ThrottleReleaseResponse(TypedDict, total=False):
    cost_refunded: Required[int]
    released: Required[bool]


class ThrottleRenewResponse(TypedDict, total=False):
    expires_at: str | None


class ThrottleResetResponse(TypedDict, total=False):
    reset: Required[bool]


class ThrottleGetStatsResponse(TypedDict, total=False):
    total_allowed: Required[int]
    total_checks: Required[int]
    total_denied: Required[int]
    total_refunded: Required[int]


class PlatformLimiterChange(TypedDict, total=False):
    default_tier: PlatformLimiterLimit | None
    delete: bool
    endpoint: PlatformLimiterEndpointRule | None
    module: PlatformLimiterModuleRule | None
    tier: PlatformLimiterTier | None
    user: PlatformLimiterUser | None


class PlatformLimiterDryRunRequest(TypedDict, total=False):
    changes: list[PlatformLimiterChange]


class MeterReservedEvent(TypedDict, total=False):
    dimensions: dict[str, str]
    idempotency_key: str
    metric: str
    units: Amount | None


class AdmissionAdmitRequest(TypedDict, total=False):
    action: str
    cost: int | None
    dimensions: dict[str, str]
    events: list[MeterReservedEvent]
    feature: str
    key: str | None
    metric: str
    plan: str
    subject: str
    ttl_seconds: int | None
    units: Amount | None
    user_id: str


class KeysCreateKeyRequest(TypedDict, total=False):
    access: KeysAccess
    bypass: bool | None
    expires_at: str | None
    name: str
    scopes: list[str]
    sub: str


class KeysVerifyKeyRequest(TypedDict, total=False):
    secret: str


class MeterCreateChargeRequest(TypedDict, total=False):
    amount: Amount | None
    currency: str
    description: str
    idempotency_key: str
    user_id: str


class MeterVoidChargeRequest(TypedDict, total=False):
    idempotency_key: str
    user_id: str


class MeterCreatePortalLinkRequest(TypedDict, total=False):
    ttl_seconds: int | None


class MeterSubscribeRequest(TypedDict, total=False):
    billing_anchor: str | None
    dry_run: bool
    package: str
    prorate: bool | None
    seats: int | None
    version: int | None
    when: str


class MeterChange(TypedDict, total=False):
    delete: bool
    metric: MeterMetric | None
    metric_name: str
    package: MeterPackage | None
    price: MeterDatedPrice | None


class MeterDryRunRequest(TypedDict, total=False):
    changes: list[MeterChange]


class MeterEraseRequest(TypedDict, total=False):
    user_id: str


class MeterEvent(TypedDict, total=False):
    allow_overage: bool
    dimensions: dict[str, str]
    idempotency_key: str
    metric: str
    timestamp: str
    units: Amount | None
    user_id: str
    voided: bool


class MeterIngestRequest(TypedDict, total=False):
    backfill: bool
    events: list[MeterEvent]


class MeterCheckRequest(TypedDict, total=False):
    dimensions: dict[str, str]
    planned_units: Amount | None
    user_id: str


class MeterCommitRequest(TypedDict, total=False):
    actual_units: Amount | None
    allow_overage: bool
    dimensions: dict[str, str]
    events: list[MeterReservedEvent]
    record_usage: bool
    reservation_id: str


class MeterCreateGrantRequest(TypedDict, total=False):
    description: str
    effective_at: str | None
    expires_at: str | None
    idempotency_key: str
    priority: int | None
    units: Amount | None
    user_id: str


class MeterVoidGrantRequest(TypedDict, total=False):
    idempotency_key: str
    user_id: str


class MeterReserveRequest(TypedDict, total=False):
    dimensions: dict[str, str]
    events: list[MeterReservedEvent]
    ttl_seconds: int | None
    units: Amount | None
    user_id: str


class MeterVoidRequest(TypedDict, total=False):
    idempotency_key: str
    user_id: str


MeterCloseStatementsRequest = TypedDict(
    "MeterCloseStatementsRequest",
    {
        "all_users": bool,
        "allow_gap": bool,
        "dry_run": bool,
        "from": str,
        "preview_cursor": str,
        "timezone": str,
        "to": str,
        "user_id": str,
    },
    total=False,
)


class MeterUpdateStatementRequest(TypedDict, total=False):
    payment: MeterPayment | None
    replaces: MeterPayment | None


class AdmissionSettleRequest(TypedDict, total=False):
    actual_units: Amount | None
    cost_used: int | None
    events: list[MeterReservedEvent]
    ticket: Required[str]


class ThrottleCheckRequest(TypedDict, total=False):
    action: str
    cost: int | None
    force: bool
    idempotency_key: str
    max_wait_ms: int
    plan_id: str
    subject: Required[str]
    with_headers: bool


class ThrottleBatchCheckRequest(TypedDict, total=False):
    all_or_nothing: bool
    checks: list[ThrottleCheckRequest]


class ThrottleChange(TypedDict, total=False):
    delete: bool
    entry: ThrottleOverride | None
    plan: ThrottlePlan | None
    plan_id: str


class ThrottleDryRunRequest(TypedDict, total=False):
    changes: list[ThrottleChange]


class CheckBody(TypedDict, total=False):
    action: str | None
    cost: int | None
    force: bool | None
    max_wait_ms: int | None
    subject: Required[str]


class ThrottleRefundRequest(TypedDict, total=False):
    action: str
    consume_token: str
    cost: int | None
    subject: Required[str]


class ThrottleReleaseRequest(TypedDict, total=False):
    action: str
    consume_token: str
    cost: int | None
    subject: Required[str]


class ThrottleRenewRequest(TypedDict, total=False):
    action: str
    consume_token: str
    subject: Required[str]


class ThrottleResetRequest(TypedDict, total=False):
    action: str
    all_actions: bool
    subject: Required[str]
