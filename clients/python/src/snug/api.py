# Generated from the OpenAPI document by proto/generate. Do not edit.
"""A method for each of Snug's routes. It makes one attempt, and returns the reply's `data`."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal, cast

from . import models
from ._wire import Call, path


class Api:
    def __init__(self, send: Callable[[Call], Any]) -> None:
        self._send = send

    def clear_cache(self) -> models.PlatformLimiterClearCacheResponse:
        """Makes every replica read its configuration again"""
        call = Call("POST", path("/admin/rate-limits/cache/clear"))
        return cast(models.PlatformLimiterClearCacheResponse, self._send(call))

    def get_default(self) -> models.PlatformLimiterLimit:
        """Reads the limit of principals that have no tier"""
        call = Call("GET", path("/admin/rate-limits/default"))
        return cast(models.PlatformLimiterLimit, self._send(call))

    def update_default(
        self, body: models.PlatformLimiterLimit, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.PlatformLimiterLimit:
        """Replaces the limit of principals that have no tier"""
        call = Call(
            "PUT",
            path("/admin/rate-limits/default"),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterLimit, self._send(call))

    def try_rules(self, body: models.PlatformLimiterDryRunRequest) -> models.PlatformLimiterDryRunResponse:
        """Says which of some changes would be refused if they were made in order, and makes none"""
        call = Call("POST", path("/admin/rate-limits/dry-run"), body)
        return cast(models.PlatformLimiterDryRunResponse, self._send(call))

    def list_endpoints(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
    ) -> models.PlatformLimiterListEndpointsResponse:
        """Lists the endpoints"""
        call = Call(
            "GET",
            path("/admin/rate-limits/endpoints"),
            query={"q": q, "sort_by": sort_by, "sort_order": sort_order, "page": page, "page_size": page_size},
        )
        return cast(models.PlatformLimiterListEndpointsResponse, self._send(call))

    def create_endpoint(self, body: models.PlatformLimiterEndpointRule) -> models.PlatformLimiterEndpointRule:
        """Creates an endpoint's limit"""
        call = Call("POST", path("/admin/rate-limits/endpoints"), body)
        return cast(models.PlatformLimiterEndpointRule, self._send(call))

    def delete_endpoint(
        self, id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.PlatformLimiterDeleteEndpointResponse:
        """Deletes an endpoint's limit"""
        call = Call(
            "DELETE",
            path("/admin/rate-limits/endpoints/{}", id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterDeleteEndpointResponse, self._send(call))

    def get_endpoint(self, id: str) -> models.PlatformLimiterEndpointRule:
        """Reads an endpoint's limit"""
        call = Call("GET", path("/admin/rate-limits/endpoints/{}", id))
        return cast(models.PlatformLimiterEndpointRule, self._send(call))

    def update_endpoint(
        self,
        id: str,
        body: models.PlatformLimiterEndpointRule,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.PlatformLimiterEndpointRule:
        """Replaces an endpoint's limit"""
        call = Call(
            "PUT",
            path("/admin/rate-limits/endpoints/{}", id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterEndpointRule, self._send(call))

    def list_modules(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
    ) -> models.PlatformLimiterListModulesResponse:
        """Lists the modules"""
        call = Call(
            "GET",
            path("/admin/rate-limits/modules"),
            query={"q": q, "sort_by": sort_by, "sort_order": sort_order, "page": page, "page_size": page_size},
        )
        return cast(models.PlatformLimiterListModulesResponse, self._send(call))

    def create_module(self, body: models.PlatformLimiterModuleRule) -> models.PlatformLimiterModuleRule:
        """Creates a module's limit"""
        call = Call("POST", path("/admin/rate-limits/modules"), body)
        return cast(models.PlatformLimiterModuleRule, self._send(call))

    def delete_module(
        self, module: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.PlatformLimiterDeleteModuleResponse:
        """Deletes a module's limit"""
        call = Call(
            "DELETE",
            path("/admin/rate-limits/modules/{}", module),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterDeleteModuleResponse, self._send(call))

    def get_module(self, module: str) -> models.PlatformLimiterModuleRule:
        """Reads a module's limit"""
        call = Call("GET", path("/admin/rate-limits/modules/{}", module))
        return cast(models.PlatformLimiterModuleRule, self._send(call))

    def update_module(
        self,
        module: str,
        body: models.PlatformLimiterModuleRule,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.PlatformLimiterModuleRule:
        """Replaces a module's limit"""
        call = Call(
            "PUT",
            path("/admin/rate-limits/modules/{}", module),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterModuleRule, self._send(call))

    def resolve(
        self, *, principal_id: str | None = None, endpoint: str | None = None, method: str | None = None
    ) -> models.PlatformLimiterResolveResponse:
        """Says which limits apply to any principal at a path, and why, without spending"""
        call = Call(
            "GET",
            path("/admin/rate-limits/resolve"),
            query={"principal_id": principal_id, "endpoint": endpoint, "method": method},
        )
        return cast(models.PlatformLimiterResolveResponse, self._send(call))

    def list_tiers(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
    ) -> models.PlatformLimiterListTiersResponse:
        """Lists the tiers"""
        call = Call(
            "GET",
            path("/admin/rate-limits/tiers"),
            query={"q": q, "sort_by": sort_by, "sort_order": sort_order, "page": page, "page_size": page_size},
        )
        return cast(models.PlatformLimiterListTiersResponse, self._send(call))

    def create_tier(self, body: models.PlatformLimiterTier) -> models.PlatformLimiterTier:
        """Creates a named tier"""
        call = Call("POST", path("/admin/rate-limits/tiers"), body)
        return cast(models.PlatformLimiterTier, self._send(call))

    def delete_tier(
        self, name: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.PlatformLimiterDeleteTierResponse:
        """Deletes a named tier"""
        call = Call(
            "DELETE",
            path("/admin/rate-limits/tiers/{}", name),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterDeleteTierResponse, self._send(call))

    def get_tier(self, name: str) -> models.PlatformLimiterTier:
        """Reads a named tier"""
        call = Call("GET", path("/admin/rate-limits/tiers/{}", name))
        return cast(models.PlatformLimiterTier, self._send(call))

    def update_tier(
        self,
        name: str,
        body: models.PlatformLimiterTier,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.PlatformLimiterTier:
        """Replaces a named tier"""
        call = Call(
            "PUT",
            path("/admin/rate-limits/tiers/{}", name),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterTier, self._send(call))

    def list_users(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
        bypass: bool | None = None,
    ) -> models.PlatformLimiterListUsersResponse:
        """Lists the users"""
        call = Call(
            "GET",
            path("/admin/rate-limits/users"),
            query={
                "q": q,
                "sort_by": sort_by,
                "sort_order": sort_order,
                "page": page,
                "page_size": page_size,
                "bypass": bypass,
            },
        )
        return cast(models.PlatformLimiterListUsersResponse, self._send(call))

    def create_user(self, body: models.PlatformLimiterUser) -> models.PlatformLimiterUser:
        """Creates a principal's assignment"""
        call = Call("POST", path("/admin/rate-limits/users"), body)
        return cast(models.PlatformLimiterUser, self._send(call))

    def delete_user(
        self, principal_id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.PlatformLimiterDeleteUserResponse:
        """Deletes a principal's assignment"""
        call = Call(
            "DELETE",
            path("/admin/rate-limits/users/{}", principal_id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterDeleteUserResponse, self._send(call))

    def get_user(self, principal_id: str) -> models.PlatformLimiterUser:
        """Reads a principal's assignment"""
        call = Call("GET", path("/admin/rate-limits/users/{}", principal_id))
        return cast(models.PlatformLimiterUser, self._send(call))

    def update_user(
        self,
        principal_id: str,
        body: models.PlatformLimiterUser,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.PlatformLimiterUser:
        """Replaces a principal's assignment"""
        call = Call(
            "PUT",
            path("/admin/rate-limits/users/{}", principal_id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterUser, self._send(call))

    def admit(
        self, body: models.AdmissionAdmitRequest, *, idempotency_key: str | None = None
    ) -> models.AdmissionAdmitResponse:
        """Admits a request (needs `meter:delegate`)"""
        call = Call("POST", path("/api/v1/admit"), body, headers={"Idempotency-Key": idempotency_key})
        return cast(models.AdmissionAdmitResponse, self._send(call))

    def list_audit_entries(
        self,
        *,
        from_: str | None = None,
        to: str | None = None,
        timezone: str | None = None,
        what: str | None = None,
        id: str | None = None,
        who: str | None = None,
        user_id: str | None = None,
        page_size: int | None = None,
        cursor: str | None = None,
    ) -> models.AuditListAuditEntriesResponse:
        """Lists changes, newest first"""
        call = Call(
            "GET",
            path("/api/v1/audit"),
            query={
                "from": from_,
                "to": to,
                "timezone": timezone,
                "what": what,
                "id": id,
                "who": who,
                "user_id": user_id,
                "page_size": page_size,
                "cursor": cursor,
            },
        )
        return cast(models.AuditListAuditEntriesResponse, self._send(call))

    def identify(self) -> models.CallerIdentifyResponse:
        """Says whose the call's token is, and what it may do"""
        call = Call("GET", path("/api/v1/caller"))
        return cast(models.CallerIdentifyResponse, self._send(call))

    def list_keys(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
        sub: str | None = None,
    ) -> models.KeysListKeysResponse:
        """Lists keys, those that have lapsed or been revoked too"""
        call = Call(
            "GET",
            path("/api/v1/keys"),
            query={
                "q": q,
                "sort_by": sort_by,
                "sort_order": sort_order,
                "page": page,
                "page_size": page_size,
                "sub": sub,
            },
        )
        return cast(models.KeysListKeysResponse, self._send(call))

    def create_key(self, body: models.KeysCreateKeyRequest) -> models.KeysKey:
        """Makes a key"""
        call = Call("POST", path("/api/v1/keys"), body)
        return cast(models.KeysKey, self._send(call))

    def verify_key(self, body: models.KeysVerifyKeyRequest) -> models.KeysVerifyKeyResponse:
        """Says whose a customer's key is (needs `meter:delegate`)"""
        call = Call("POST", path("/api/v1/keys/verify"), body)
        return cast(models.KeysVerifyKeyResponse, self._send(call))

    def revoke_key(self, id: str, *, all: bool | None = None) -> models.KeysRevokeKeyResponse:
        """Ends a key, and those that were made with it, but for customers' keys"""
        call = Call("DELETE", path("/api/v1/keys/{}", id), query={"all": all})
        return cast(models.KeysRevokeKeyResponse, self._send(call))

    def get_key(self, id: str) -> models.KeysKey:
        """Reads a key"""
        call = Call("GET", path("/api/v1/keys/{}", id))
        return cast(models.KeysKey, self._send(call))

    def list_charges(
        self, *, user_id: str | None = None, page: int | None = None, page_size: int | None = None
    ) -> models.MeterListChargesResponse:
        """Lists a user's charges, newest first"""
        call = Call(
            "GET", path("/api/v1/meter/charges"), query={"user_id": user_id, "page": page, "page_size": page_size}
        )
        return cast(models.MeterListChargesResponse, self._send(call))

    def create_charge(self, body: models.MeterCreateChargeRequest) -> models.MeterCreateChargeResponse:
        """Puts an amount on a user's next statement, once for each key (needs `meter:customers`)"""
        call = Call("POST", path("/api/v1/meter/charges"), body)
        return cast(models.MeterCreateChargeResponse, self._send(call))

    def void_charge(self, body: models.MeterVoidChargeRequest) -> models.MeterVoidChargeResponse:
        """Takes back a charge that is on no statement (needs `meter:customers`)"""
        call = Call("POST", path("/api/v1/meter/charges/void"), body)
        return cast(models.MeterVoidChargeResponse, self._send(call))

    def list_closes(self) -> models.MeterListClosesResponse:
        """Lists the last 100 closes for all users, newest first (needs `meter:delegate`)"""
        call = Call("GET", path("/api/v1/meter/closes"))
        return cast(models.MeterListClosesResponse, self._send(call))

    def list_customers(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
        package: str | None = None,
        cursor: str | None = None,
    ) -> models.MeterListCustomersResponse:
        """Lists the customers, with those who only have usage (needs `meter:delegate`)"""
        call = Call(
            "GET",
            path("/api/v1/meter/customers"),
            query={
                "q": q,
                "sort_by": sort_by,
                "sort_order": sort_order,
                "page": page,
                "page_size": page_size,
                "package": package,
                "cursor": cursor,
            },
        )
        return cast(models.MeterListCustomersResponse, self._send(call))

    def get_customer(self, id: str) -> models.MeterCustomer:
        """Reads a customer"""
        call = Call("GET", path("/api/v1/meter/customers/{}", id))
        return cast(models.MeterCustomer, self._send(call))

    def update_customer(
        self, id: str, body: models.MeterCustomer, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterCustomer:
        """Replaces some of a customer's fields, and makes the customer if need be (needs `meter:customers`)"""
        call = Call(
            "PATCH",
            path("/api/v1/meter/customers/{}", id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterCustomer, self._send(call))

    def create_portal_link(
        self, id: str, body: models.MeterCreatePortalLinkRequest
    ) -> models.MeterCreatePortalLinkResponse:
        """Makes a link to a customer's own page (needs `meter:customers`)"""
        call = Call("POST", path("/api/v1/meter/customers/{}/portal", id), body)
        return cast(models.MeterCreatePortalLinkResponse, self._send(call))

    def cancel_subscription(
        self,
        id: str,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
        when: str | None = None,
        prorate: bool | None = None,
        dry_run: bool | None = None,
    ) -> models.MeterCancelSubscriptionResponse:
        """Changes a customer to no package (needs `meter:customers`)"""
        call = Call(
            "DELETE",
            path("/api/v1/meter/customers/{}/subscription", id),
            query={"when": when, "prorate": prorate, "dry_run": dry_run},
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterCancelSubscriptionResponse, self._send(call))

    def subscribe(
        self,
        id: str,
        body: models.MeterSubscribeRequest,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.MeterSubscribeResponse:
        """Puts a customer on a package, and bills what that adds (needs `meter:customers`)"""
        call = Call(
            "PUT",
            path("/api/v1/meter/customers/{}/subscription", id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterSubscribeResponse, self._send(call))

    def upcoming(self, id: str) -> models.MeterGetUpcomingResponse:
        """Shows what a customer's current cycle would close with, so far"""
        call = Call("GET", path("/api/v1/meter/customers/{}/upcoming", id))
        return cast(models.MeterGetUpcomingResponse, self._send(call))

    def try_metrics(self, body: models.MeterDryRunRequest) -> models.MeterDryRunResponse:
        """Says which of some changes would be refused if they were made in order, and makes none (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/dry-run"), body)
        return cast(models.MeterDryRunResponse, self._send(call))

    def erase(self, body: models.MeterEraseRequest) -> models.MeterEraseResponse:
        """Removes a user under every metric (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/erase"), body)
        return cast(models.MeterEraseResponse, self._send(call))

    def ingest(self, body: models.MeterIngestRequest, *, strict: bool | None = None) -> models.MeterIngestResponse:
        """Records events"""
        call = Call("POST", path("/api/v1/meter/events"), body, query={"strict": strict})
        return cast(models.MeterIngestResponse, self._send(call))

    def list_metrics(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
    ) -> models.MeterListMetricsResponse:
        """Lists the deployment's metrics"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics"),
            query={"q": q, "sort_by": sort_by, "sort_order": sort_order, "page": page, "page_size": page_size},
        )
        return cast(models.MeterListMetricsResponse, self._send(call))

    def create_metric(self, body: models.MeterMetric) -> models.MeterMetric:
        """Creates a metric (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/metrics"), body)
        return cast(models.MeterMetric, self._send(call))

    def delete_metric(
        self, name: str, *, if_match: str | None = None, if_none_match: str | None = None, force: bool | None = None
    ) -> models.MeterDeleteMetricResponse:
        """Deletes a metric, with everything recorded under it (needs `meter:admin`)"""
        call = Call(
            "DELETE",
            path("/api/v1/meter/metrics/{}", name),
            query={"force": force},
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterDeleteMetricResponse, self._send(call))

    def get_metric(self, name: str) -> models.MeterMetric:
        """Reads a metric"""
        call = Call("GET", path("/api/v1/meter/metrics/{}", name))
        return cast(models.MeterMetric, self._send(call))

    def update_metric(
        self, name: str, body: models.MeterMetric, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterMetric:
        """Replaces some of a metric's fields (needs `meter:admin`)"""
        call = Call(
            "PATCH",
            path("/api/v1/meter/metrics/{}", name),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterMetric, self._send(call))

    def alarms(
        self,
        name: str,
        *,
        user_id: str | None = None,
        all_users: bool | None = None,
        page: int | None = None,
        page_size: int | None = None,
        cursor: str | None = None,
    ) -> models.MeterListAlarmsResponse:
        """Lists alarms, newest first"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/alarms", name),
            query={"user_id": user_id, "all_users": all_users, "page": page, "page_size": page_size, "cursor": cursor},
        )
        return cast(models.MeterListAlarmsResponse, self._send(call))

    def check_quota(self, name: str, body: models.MeterCheckRequest) -> models.MeterCheckResponse:
        """Says whether some units would fit the quota, and changes nothing"""
        call = Call("POST", path("/api/v1/meter/metrics/{}/check", name), body)
        return cast(models.MeterCheckResponse, self._send(call))

    def commit(
        self, name: str, body: models.MeterCommitRequest, *, idempotency_key: str | None = None
    ) -> models.MeterCommitResponse:
        """Settles a reservation, and releases what was not used"""
        call = Call(
            "POST", path("/api/v1/meter/metrics/{}/commit", name), body, headers={"Idempotency-Key": idempotency_key}
        )
        return cast(models.MeterCommitResponse, self._send(call))

    def list_events(
        self,
        name: str,
        *,
        from_: str | None = None,
        to: str | None = None,
        user_id: str | None = None,
        all_users: bool | None = None,
        timezone: str | None = None,
        idempotency_key: str | None = None,
        page_size: int | None = None,
        cursor: str | None = None,
    ) -> models.MeterListEventsResponse:
        """Lists events, newest first"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/events", name),
            query={
                "from": from_,
                "to": to,
                "user_id": user_id,
                "all_users": all_users,
                "timezone": timezone,
                "idempotency_key": idempotency_key,
                "page_size": page_size,
                "cursor": cursor,
            },
        )
        return cast(models.MeterListEventsResponse, self._send(call))

    def list_grants(
        self, name: str, *, user_id: str | None = None, page: int | None = None, page_size: int | None = None
    ) -> models.MeterListGrantsResponse:
        """Lists a user's grants, newest first"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/grants", name),
            query={"user_id": user_id, "page": page, "page_size": page_size},
        )
        return cast(models.MeterListGrantsResponse, self._send(call))

    def create_grant(self, name: str, body: models.MeterCreateGrantRequest) -> models.MeterCreateGrantResponse:
        """Gives a user credit, once for each key (needs `meter:customers`)"""
        call = Call("POST", path("/api/v1/meter/metrics/{}/grants", name), body)
        return cast(models.MeterCreateGrantResponse, self._send(call))

    def void_grant(self, name: str, body: models.MeterVoidGrantRequest) -> models.MeterVoidGrantResponse:
        """Takes back what is left of a grant (needs `meter:customers`)"""
        call = Call("POST", path("/api/v1/meter/metrics/{}/grants/void", name), body)
        return cast(models.MeterVoidGrantResponse, self._send(call))

    def list_prices(self, name: str, *, user_id: str | None = None) -> models.MeterListPricesResponse:
        """Lists a metric's prices, or a user's own, oldest first"""
        call = Call("GET", path("/api/v1/meter/metrics/{}/prices", name), query={"user_id": user_id})
        return cast(models.MeterListPricesResponse, self._send(call))

    def create_price(
        self, name: str, body: models.MeterDatedPrice, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterDatedPrice:
        """Adds a price for a metric, or for one of its users (needs `meter:admin`)"""
        call = Call(
            "POST",
            path("/api/v1/meter/metrics/{}/prices", name),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterDatedPrice, self._send(call))

    def delete_price(
        self, name: str, id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterDeletePriceResponse:
        """Deletes a price, so that the one before it holds on (needs `meter:admin`)"""
        call = Call(
            "DELETE",
            path("/api/v1/meter/metrics/{}/prices/{}", name, id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterDeletePriceResponse, self._send(call))

    def reserve(
        self, name: str, body: models.MeterReserveRequest, *, idempotency_key: str | None = None
    ) -> models.MeterReserveResponse:
        """Holds units against the quota, or fails with `quota_exceeded`"""
        call = Call(
            "POST", path("/api/v1/meter/metrics/{}/reserve", name), body, headers={"Idempotency-Key": idempotency_key}
        )
        return cast(models.MeterReserveResponse, self._send(call))

    def top(
        self,
        name: str,
        *,
        from_: str | None = None,
        to: str | None = None,
        user_id: str | None = None,
        all_users: bool | None = None,
        by: str | None = None,
        limit: int | None = None,
        timezone: str | None = None,
    ) -> models.MeterGetTopResponse:
        """Ranks users, or a dimension's values, by usage"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/top", name),
            query={
                "from": from_,
                "to": to,
                "user_id": user_id,
                "all_users": all_users,
                "by": by,
                "limit": limit,
                "timezone": timezone,
            },
        )
        return cast(models.MeterGetTopResponse, self._send(call))

    def usage(
        self,
        name: str,
        *,
        from_: str | None = None,
        to: str | None = None,
        user_id: str | None = None,
        all_users: bool | None = None,
        granularity: str | None = None,
        timezone: str | None = None,
        group_by: str | None = None,
        limit: int | None = None,
    ) -> models.MeterGetUsageResponse:
        """Reads usage over time"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/usage", name),
            query={
                "from": from_,
                "to": to,
                "user_id": user_id,
                "all_users": all_users,
                "granularity": granularity,
                "timezone": timezone,
                "group_by": group_by,
                "limit": limit,
            },
        )
        return cast(models.MeterGetUsageResponse, self._send(call))

    def usage_csv(
        self,
        name: str,
        *,
        from_: str | None = None,
        to: str | None = None,
        user_id: str | None = None,
        all_users: bool | None = None,
        granularity: str | None = None,
        timezone: str | None = None,
        group_by: str | None = None,
        limit: int | None = None,
        escape: bool | None = None,
    ) -> str:
        """Reads usage over time"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/usage", name),
            query={
                "format": "csv",
                "from": from_,
                "to": to,
                "user_id": user_id,
                "all_users": all_users,
                "granularity": granularity,
                "timezone": timezone,
                "group_by": group_by,
                "limit": limit,
                "escape": escape,
            },
        )
        return cast(str, self._send(call))

    def list_metric_users(
        self,
        name: str,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
        tier: str | None = None,
        cursor: str | None = None,
    ) -> models.MeterListUsersResponse:
        """Lists the users that have limits of their own (needs `meter:customers`)"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/users", name),
            query={
                "q": q,
                "sort_by": sort_by,
                "sort_order": sort_order,
                "page": page,
                "page_size": page_size,
                "tier": tier,
                "cursor": cursor,
            },
        )
        return cast(models.MeterListUsersResponse, self._send(call))

    def delete_metric_user(
        self, name: str, user_id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterDeleteUserResponse:
        """Returns a user to the metric's limits (needs `meter:customers`)"""
        call = Call(
            "DELETE",
            path("/api/v1/meter/metrics/{}/users/{}", name, user_id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterDeleteUserResponse, self._send(call))

    def get_metric_user(self, name: str, user_id: str) -> models.MeterUser:
        """Reads a user's own limits (needs `meter:customers`)"""
        call = Call("GET", path("/api/v1/meter/metrics/{}/users/{}", name, user_id))
        return cast(models.MeterUser, self._send(call))

    def update_metric_user(
        self,
        name: str,
        user_id: str,
        body: models.MeterUser,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.MeterUser:
        """Replaces some of a user's own limits (needs `meter:customers`)"""
        call = Call(
            "PATCH",
            path("/api/v1/meter/metrics/{}/users/{}", name, user_id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterUser, self._send(call))

    def set_metric_user(
        self,
        name: str,
        user_id: str,
        body: models.MeterUser,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.MeterUser:
        """Replaces a user's own limits (needs `meter:customers`)"""
        call = Call(
            "PUT",
            path("/api/v1/meter/metrics/{}/users/{}", name, user_id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterUser, self._send(call))

    def void(self, name: str, body: models.MeterVoidRequest) -> models.MeterVoidResponse:
        """Takes an event out of usage and quota (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/metrics/{}/void", name), body)
        return cast(models.MeterVoidResponse, self._send(call))

    def get_overview(self, *, user_id: str | None = None) -> models.MeterGetOverviewResponse:
        """Reads all that a page about one customer or user shows, in one call"""
        call = Call("GET", path("/api/v1/meter/overview"), query={"user_id": user_id})
        return cast(models.MeterGetOverviewResponse, self._send(call))

    def list_packages(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
    ) -> models.MeterListPackagesResponse:
        """Lists the packages (needs `meter:delegate`)"""
        call = Call(
            "GET",
            path("/api/v1/meter/packages"),
            query={"q": q, "sort_by": sort_by, "sort_order": sort_order, "page": page, "page_size": page_size},
        )
        return cast(models.MeterListPackagesResponse, self._send(call))

    def create_package(self, body: models.MeterPackage) -> models.MeterPackage:
        """Creates a package (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/packages"), body)
        return cast(models.MeterPackage, self._send(call))

    def delete_package(
        self, id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterDeletePackageResponse:
        """Deletes a package that no one is on, or is due to be on (needs `meter:admin`)"""
        call = Call(
            "DELETE",
            path("/api/v1/meter/packages/{}", id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterDeletePackageResponse, self._send(call))

    def get_package(self, id: str) -> models.MeterPackage:
        """Reads a package's latest version (needs `meter:delegate`)"""
        call = Call("GET", path("/api/v1/meter/packages/{}", id))
        return cast(models.MeterPackage, self._send(call))

    def update_package(
        self, id: str, body: models.MeterPackage, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterPackage:
        """Replaces some of a package's fields (needs `meter:admin`)"""
        call = Call(
            "PATCH",
            path("/api/v1/meter/packages/{}", id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterPackage, self._send(call))

    def migrate_package(
        self, id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterPackage:
        """Moves a package's subscribers to its latest version, each at the end of its term (needs `meter:admin`)"""
        call = Call(
            "POST",
            path("/api/v1/meter/packages/{}/migrate", id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterPackage, self._send(call))

    def list_package_versions(self, id: str) -> models.MeterListPackageVersionsResponse:
        """Lists a package's versions, newest first, and counts their subscribers (needs `meter:delegate`)"""
        call = Call("GET", path("/api/v1/meter/packages/{}/versions", id))
        return cast(models.MeterListPackageVersionsResponse, self._send(call))

    def list_refusals(
        self,
        *,
        user_id: str | None = None,
        from_: str | None = None,
        to: str | None = None,
        timezone: str | None = None,
        page_size: int | None = None,
        cursor: str | None = None,
    ) -> models.MeterListRefusalsResponse:
        """Lists the minutes in which a user, or anyone below it, was refused, newest first (needs `meter:delegate`)"""
        call = Call(
            "GET",
            path("/api/v1/meter/refusals"),
            query={
                "user_id": user_id,
                "from": from_,
                "to": to,
                "timezone": timezone,
                "page_size": page_size,
                "cursor": cursor,
            },
        )
        return cast(models.MeterListRefusalsResponse, self._send(call))

    def report(
        self,
        *,
        from_: str | None = None,
        to: str | None = None,
        user_id: str | None = None,
        all_users: bool | None = None,
        timezone: str | None = None,
        metric: str | None = None,
    ) -> models.MeterGetReportResponse:
        """Reads usage and its price, by user and metric"""
        call = Call(
            "GET",
            path("/api/v1/meter/reports"),
            query={
                "from": from_,
                "to": to,
                "user_id": user_id,
                "all_users": all_users,
                "timezone": timezone,
                "metric": metric,
            },
        )
        return cast(models.MeterGetReportResponse, self._send(call))

    def report_csv(
        self,
        *,
        from_: str | None = None,
        to: str | None = None,
        user_id: str | None = None,
        all_users: bool | None = None,
        timezone: str | None = None,
        metric: str | None = None,
        escape: bool | None = None,
    ) -> str:
        """Reads usage and its price, by user and metric"""
        call = Call(
            "GET",
            path("/api/v1/meter/reports"),
            query={
                "format": "csv",
                "from": from_,
                "to": to,
                "user_id": user_id,
                "all_users": all_users,
                "timezone": timezone,
                "metric": metric,
                "escape": escape,
            },
        )
        return cast(str, self._send(call))

    def get_revenue(
        self, *, first_month: str | None = None, last_month: str | None = None
    ) -> models.MeterGetRevenueResponse:
        """Sums statements by month, currency and package (needs `meter:delegate`)"""
        call = Call("GET", path("/api/v1/meter/revenue"), query={"first_month": first_month, "last_month": last_month})
        return cast(models.MeterGetRevenueResponse, self._send(call))

    def get_sender(self) -> models.MeterSender:
        """Reads whom statements are from"""
        call = Call("GET", path("/api/v1/meter/sender"))
        return cast(models.MeterSender, self._send(call))

    def update_sender(
        self, body: models.MeterSender, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterSender:
        """Replaces some of the sender's fields (needs `meter:admin`)"""
        call = Call(
            "PATCH", path("/api/v1/meter/sender"), body, headers={"If-Match": if_match, "If-None-Match": if_none_match}
        )
        return cast(models.MeterSender, self._send(call))

    def list_statements(
        self,
        *,
        user_id: str | None = None,
        all_users: bool | None = None,
        from_: str | None = None,
        to: str | None = None,
        timezone: str | None = None,
        page_size: int | None = None,
        cursor: str | None = None,
        month: str | None = None,
        payment: str | None = None,
    ) -> models.MeterListStatementsResponse:
        """Lists statements, newest first"""
        call = Call(
            "GET",
            path("/api/v1/meter/statements"),
            query={
                "user_id": user_id,
                "all_users": all_users,
                "from": from_,
                "to": to,
                "timezone": timezone,
                "page_size": page_size,
                "cursor": cursor,
                "month": month,
                "payment": payment,
            },
        )
        return cast(models.MeterListStatementsResponse, self._send(call))

    def list_statements_csv(
        self,
        *,
        user_id: str | None = None,
        all_users: bool | None = None,
        from_: str | None = None,
        to: str | None = None,
        timezone: str | None = None,
        page_size: int | None = None,
        cursor: str | None = None,
        month: str | None = None,
        payment: str | None = None,
        escape: bool | None = None,
        all_pages: bool | None = None,
    ) -> str:
        """Lists statements, newest first"""
        call = Call(
            "GET",
            path("/api/v1/meter/statements"),
            query={
                "format": "csv",
                "user_id": user_id,
                "all_users": all_users,
                "from": from_,
                "to": to,
                "timezone": timezone,
                "page_size": page_size,
                "cursor": cursor,
                "month": month,
                "payment": payment,
                "escape": escape,
                "all_pages": all_pages,
            },
        )
        return cast(str, self._send(call))

    def close_statements(self, body: models.MeterCloseStatementsRequest) -> models.MeterCloseStatementsResponse:
        """Closes a period, and makes its statements (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/statements"), body)
        return cast(models.MeterCloseStatementsResponse, self._send(call))

    def get_statement(self, id: str) -> models.MeterStatement:
        """Reads a statement"""
        call = Call("GET", path("/api/v1/meter/statements/{}", id))
        return cast(models.MeterStatement, self._send(call))

    def get_statement_csv(self, id: str, *, escape: bool | None = None) -> str:
        """Reads a statement"""
        call = Call("GET", path("/api/v1/meter/statements/{}", id), query={"format": "csv", "escape": escape})
        return cast(str, self._send(call))

    def update_statement(self, id: str, body: models.MeterUpdateStatementRequest) -> models.MeterStatement:
        """Records how a statement's payment stands (needs `meter:customers`)"""
        call = Call("PATCH", path("/api/v1/meter/statements/{}", id), body)
        return cast(models.MeterStatement, self._send(call))

    def resend_webhooks(self) -> models.MeterResendWebhooksResponse:
        """Sends the webhook every message that was given up (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/webhooks/resend"))
        return cast(models.MeterResendWebhooksResponse, self._send(call))

    def authorize(
        self,
        *,
        deny_status: int | None = None,
        x_forwarded_uri: str | None = None,
        x_forwarded_method: str | None = None,
    ) -> object:
        """Meters another API's request, for a proxy (any method)"""
        call = Call(
            "GET",
            path("/api/v1/rate-limits/authorize"),
            query={"deny_status": deny_status},
            headers={"X-Forwarded-Uri": x_forwarded_uri, "X-Forwarded-Method": x_forwarded_method},
        )
        return cast(object, self._send(call))

    def me(self, *, endpoint: str | None = None, method: str | None = None) -> models.PlatformLimiterGetBudgetResponse:
        """Reads your own budget, without spending it"""
        call = Call("GET", path("/api/v1/rate-limits/me"), query={"endpoint": endpoint, "method": method})
        return cast(models.PlatformLimiterGetBudgetResponse, self._send(call))

    def settle(self, body: models.AdmissionSettleRequest) -> models.AdmissionSettleResponse:
        """Settles an admitted request (needs `meter:delegate`)"""
        call = Call("POST", path("/api/v1/settle"), body)
        return cast(models.AdmissionSettleResponse, self._send(call))

    def batch_check(
        self, body: models.ThrottleBatchCheckRequest, *, idempotency_key: str | None = None
    ) -> models.ThrottleBatchCheckResponse:
        """Makes several checks, each on its own or all or nothing"""
        call = Call("POST", path("/api/v1/throttle/check"), body, headers={"Idempotency-Key": idempotency_key})
        return cast(models.ThrottleBatchCheckResponse, self._send(call))

    def try_plans(self, body: models.ThrottleDryRunRequest) -> models.ThrottleDryRunResponse:
        """Says which of some changes would be refused if they were made in order, and makes none"""
        call = Call("POST", path("/api/v1/throttle/dry-run"), body)
        return cast(models.ThrottleDryRunResponse, self._send(call))

    def list_plans(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
        tag: str | None = None,
    ) -> models.ThrottleListPlansResponse:
        """Lists the caller's plans"""
        call = Call(
            "GET",
            path("/api/v1/throttle/plans"),
            query={
                "q": q,
                "sort_by": sort_by,
                "sort_order": sort_order,
                "page": page,
                "page_size": page_size,
                "tag": tag,
            },
        )
        return cast(models.ThrottleListPlansResponse, self._send(call))

    def create_plan(self, body: models.ThrottlePlan) -> models.ThrottlePlan:
        """Creates a plan"""
        call = Call("POST", path("/api/v1/throttle/plans"), body)
        return cast(models.ThrottlePlan, self._send(call))

    def delete_plan(
        self, id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.ThrottleDeletePlanResponse:
        """Deletes a plan, with its buckets and counters"""
        call = Call(
            "DELETE",
            path("/api/v1/throttle/plans/{}", id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.ThrottleDeletePlanResponse, self._send(call))

    def get_plan(self, id: str) -> models.ThrottlePlan:
        """Reads a plan"""
        call = Call("GET", path("/api/v1/throttle/plans/{}", id))
        return cast(models.ThrottlePlan, self._send(call))

    def update_plan(
        self, id: str, body: models.ThrottlePlan, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.ThrottlePlan:
        """Replaces some of a plan's fields"""
        call = Call(
            "PATCH",
            path("/api/v1/throttle/plans/{}", id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.ThrottlePlan, self._send(call))

    def activity(self, id: str, *, minutes: int | None = None, subject: str | None = None) -> models.Activity:
        """Says who was limited, when, and by what"""
        call = Call(
            "GET", path("/api/v1/throttle/plans/{}/activity", id), query={"minutes": minutes, "subject": subject}
        )
        return cast(models.Activity, self._send(call))

    def check(
        self,
        id: str,
        body: models.CheckBody,
        *,
        enforce: Literal["soft", "hard"] | None = None,
        idempotency_key: str | None = None,
    ) -> models.ThrottleCheckResponse:
        """Spends from a subject's limits"""
        call = Call(
            "POST",
            path("/api/v1/throttle/plans/{}/check", id),
            body,
            query={"enforce": enforce},
            headers={"Idempotency-Key": idempotency_key},
        )
        return cast(models.ThrottleCheckResponse, self._send(call))

    def delete_override(
        self, id: str, *, if_match: str | None = None, if_none_match: str | None = None, subject: str | None = None
    ) -> models.ThrottleDeleteOverrideResponse:
        """Deletes an override"""
        call = Call(
            "DELETE",
            path("/api/v1/throttle/plans/{}/overrides", id),
            query={"subject": subject},
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.ThrottleDeleteOverrideResponse, self._send(call))

    def list_overrides(
        self,
        id: str,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
    ) -> models.ThrottleListOverridesResponse:
        """Lists a plan's overrides"""
        call = Call(
            "GET",
            path("/api/v1/throttle/plans/{}/overrides", id),
            query={"q": q, "sort_by": sort_by, "sort_order": sort_order, "page": page, "page_size": page_size},
        )
        return cast(models.ThrottleListOverridesResponse, self._send(call))

    def set_override(
        self, id: str, body: models.ThrottleOverride, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.ThrottleOverride:
        """Gives a subject, or a prefix, a tier or limits of its own"""
        call = Call(
            "PUT",
            path("/api/v1/throttle/plans/{}/overrides", id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.ThrottleOverride, self._send(call))

    def peek(self, id: str, *, subject: str | None = None, action: str | None = None) -> models.ThrottlePeekResponse:
        """Reads a subject's limits without spending"""
        call = Call("GET", path("/api/v1/throttle/plans/{}/peek", id), query={"subject": subject, "action": action})
        return cast(models.ThrottlePeekResponse, self._send(call))

    def refund(self, id: str, body: models.ThrottleRefundRequest) -> models.ThrottleRefundResponse:
        """Gives back what one check spent, once"""
        call = Call("POST", path("/api/v1/throttle/plans/{}/refund", id), body)
        return cast(models.ThrottleRefundResponse, self._send(call))

    def release(self, id: str, body: models.ThrottleReleaseRequest) -> models.ThrottleReleaseResponse:
        """Frees the slots that a check holds, and can refund part of its cost too"""
        call = Call("POST", path("/api/v1/throttle/plans/{}/release", id), body)
        return cast(models.ThrottleReleaseResponse, self._send(call))

    def renew(self, id: str, body: models.ThrottleRenewRequest) -> models.ThrottleRenewResponse:
        """Starts the time of a check's slots again"""
        call = Call("POST", path("/api/v1/throttle/plans/{}/renew", id), body)
        return cast(models.ThrottleRenewResponse, self._send(call))

    def reset(self, id: str, body: models.ThrottleResetRequest) -> models.ThrottleResetResponse:
        """Clears what a subject has spent (needs `throttle:admin`)"""
        call = Call("POST", path("/api/v1/throttle/plans/{}/reset", id), body)
        return cast(models.ThrottleResetResponse, self._send(call))

    def stats(self, id: str) -> models.ThrottleGetStatsResponse:
        """Reads a plan's counters"""
        call = Call("GET", path("/api/v1/throttle/plans/{}/stats", id))
        return cast(models.ThrottleGetStatsResponse, self._send(call))


class AsyncApi:
    def __init__(self, send: Callable[[Call], Awaitable[Any]]) -> None:
        self._send = send

    async def clear_cache(self) -> models.PlatformLimiterClearCacheResponse:
        """Makes every replica read its configuration again"""
        call = Call("POST", path("/admin/rate-limits/cache/clear"))
        return cast(models.PlatformLimiterClearCacheResponse, await self._send(call))

    async def get_default(self) -> models.PlatformLimiterLimit:
        """Reads the limit of principals that have no tier"""
        call = Call("GET", path("/admin/rate-limits/default"))
        return cast(models.PlatformLimiterLimit, await self._send(call))

    async def update_default(
        self, body: models.PlatformLimiterLimit, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.PlatformLimiterLimit:
        """Replaces the limit of principals that have no tier"""
        call = Call(
            "PUT",
            path("/admin/rate-limits/default"),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterLimit, await self._send(call))

    async def try_rules(self, body: models.PlatformLimiterDryRunRequest) -> models.PlatformLimiterDryRunResponse:
        """Says which of some changes would be refused if they were made in order, and makes none"""
        call = Call("POST", path("/admin/rate-limits/dry-run"), body)
        return cast(models.PlatformLimiterDryRunResponse, await self._send(call))

    async def list_endpoints(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
    ) -> models.PlatformLimiterListEndpointsResponse:
        """Lists the endpoints"""
        call = Call(
            "GET",
            path("/admin/rate-limits/endpoints"),
            query={"q": q, "sort_by": sort_by, "sort_order": sort_order, "page": page, "page_size": page_size},
        )
        return cast(models.PlatformLimiterListEndpointsResponse, await self._send(call))

    async def create_endpoint(self, body: models.PlatformLimiterEndpointRule) -> models.PlatformLimiterEndpointRule:
        """Creates an endpoint's limit"""
        call = Call("POST", path("/admin/rate-limits/endpoints"), body)
        return cast(models.PlatformLimiterEndpointRule, await self._send(call))

    async def delete_endpoint(
        self, id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.PlatformLimiterDeleteEndpointResponse:
        """Deletes an endpoint's limit"""
        call = Call(
            "DELETE",
            path("/admin/rate-limits/endpoints/{}", id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterDeleteEndpointResponse, await self._send(call))

    async def get_endpoint(self, id: str) -> models.PlatformLimiterEndpointRule:
        """Reads an endpoint's limit"""
        call = Call("GET", path("/admin/rate-limits/endpoints/{}", id))
        return cast(models.PlatformLimiterEndpointRule, await self._send(call))

    async def update_endpoint(
        self,
        id: str,
        body: models.PlatformLimiterEndpointRule,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.PlatformLimiterEndpointRule:
        """Replaces an endpoint's limit"""
        call = Call(
            "PUT",
            path("/admin/rate-limits/endpoints/{}", id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterEndpointRule, await self._send(call))

    async def list_modules(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
    ) -> models.PlatformLimiterListModulesResponse:
        """Lists the modules"""
        call = Call(
            "GET",
            path("/admin/rate-limits/modules"),
            query={"q": q, "sort_by": sort_by, "sort_order": sort_order, "page": page, "page_size": page_size},
        )
        return cast(models.PlatformLimiterListModulesResponse, await self._send(call))

    async def create_module(self, body: models.PlatformLimiterModuleRule) -> models.PlatformLimiterModuleRule:
        """Creates a module's limit"""
        call = Call("POST", path("/admin/rate-limits/modules"), body)
        return cast(models.PlatformLimiterModuleRule, await self._send(call))

    async def delete_module(
        self, module: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.PlatformLimiterDeleteModuleResponse:
        """Deletes a module's limit"""
        call = Call(
            "DELETE",
            path("/admin/rate-limits/modules/{}", module),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterDeleteModuleResponse, await self._send(call))

    async def get_module(self, module: str) -> models.PlatformLimiterModuleRule:
        """Reads a module's limit"""
        call = Call("GET", path("/admin/rate-limits/modules/{}", module))
        return cast(models.PlatformLimiterModuleRule, await self._send(call))

    async def update_module(
        self,
        module: str,
        body: models.PlatformLimiterModuleRule,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.PlatformLimiterModuleRule:
        """Replaces a module's limit"""
        call = Call(
            "PUT",
            path("/admin/rate-limits/modules/{}", module),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterModuleRule, await self._send(call))

    async def resolve(
        self, *, principal_id: str | None = None, endpoint: str | None = None, method: str | None = None
    ) -> models.PlatformLimiterResolveResponse:
        """Says which limits apply to any principal at a path, and why, without spending"""
        call = Call(
            "GET",
            path("/admin/rate-limits/resolve"),
            query={"principal_id": principal_id, "endpoint": endpoint, "method": method},
        )
        return cast(models.PlatformLimiterResolveResponse, await self._send(call))

    async def list_tiers(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
    ) -> models.PlatformLimiterListTiersResponse:
        """Lists the tiers"""
        call = Call(
            "GET",
            path("/admin/rate-limits/tiers"),
            query={"q": q, "sort_by": sort_by, "sort_order": sort_order, "page": page, "page_size": page_size},
        )
        return cast(models.PlatformLimiterListTiersResponse, await self._send(call))

    async def create_tier(self, body: models.PlatformLimiterTier) -> models.PlatformLimiterTier:
        """Creates a named tier"""
        call = Call("POST", path("/admin/rate-limits/tiers"), body)
        return cast(models.PlatformLimiterTier, await self._send(call))

    async def delete_tier(
        self, name: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.PlatformLimiterDeleteTierResponse:
        """Deletes a named tier"""
        call = Call(
            "DELETE",
            path("/admin/rate-limits/tiers/{}", name),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterDeleteTierResponse, await self._send(call))

    async def get_tier(self, name: str) -> models.PlatformLimiterTier:
        """Reads a named tier"""
        call = Call("GET", path("/admin/rate-limits/tiers/{}", name))
        return cast(models.PlatformLimiterTier, await self._send(call))

    async def update_tier(
        self,
        name: str,
        body: models.PlatformLimiterTier,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.PlatformLimiterTier:
        """Replaces a named tier"""
        call = Call(
            "PUT",
            path("/admin/rate-limits/tiers/{}", name),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterTier, await self._send(call))

    async def list_users(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
        bypass: bool | None = None,
    ) -> models.PlatformLimiterListUsersResponse:
        """Lists the users"""
        call = Call(
            "GET",
            path("/admin/rate-limits/users"),
            query={
                "q": q,
                "sort_by": sort_by,
                "sort_order": sort_order,
                "page": page,
                "page_size": page_size,
                "bypass": bypass,
            },
        )
        return cast(models.PlatformLimiterListUsersResponse, await self._send(call))

    async def create_user(self, body: models.PlatformLimiterUser) -> models.PlatformLimiterUser:
        """Creates a principal's assignment"""
        call = Call("POST", path("/admin/rate-limits/users"), body)
        return cast(models.PlatformLimiterUser, await self._send(call))

    async def delete_user(
        self, principal_id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.PlatformLimiterDeleteUserResponse:
        """Deletes a principal's assignment"""
        call = Call(
            "DELETE",
            path("/admin/rate-limits/users/{}", principal_id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterDeleteUserResponse, await self._send(call))

    async def get_user(self, principal_id: str) -> models.PlatformLimiterUser:
        """Reads a principal's assignment"""
        call = Call("GET", path("/admin/rate-limits/users/{}", principal_id))
        return cast(models.PlatformLimiterUser, await self._send(call))

    async def update_user(
        self,
        principal_id: str,
        body: models.PlatformLimiterUser,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.PlatformLimiterUser:
        """Replaces a principal's assignment"""
        call = Call(
            "PUT",
            path("/admin/rate-limits/users/{}", principal_id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.PlatformLimiterUser, await self._send(call))

    async def admit(
        self, body: models.AdmissionAdmitRequest, *, idempotency_key: str | None = None
    ) -> models.AdmissionAdmitResponse:
        """Admits a request (needs `meter:delegate`)"""
        call = Call("POST", path("/api/v1/admit"), body, headers={"Idempotency-Key": idempotency_key})
        return cast(models.AdmissionAdmitResponse, await self._send(call))

    async def list_audit_entries(
        self,
        *,
        from_: str | None = None,
        to: str | None = None,
        timezone: str | None = None,
        what: str | None = None,
        id: str | None = None,
        who: str | None = None,
        user_id: str | None = None,
        page_size: int | None = None,
        cursor: str | None = None,
    ) -> models.AuditListAuditEntriesResponse:
        """Lists changes, newest first"""
        call = Call(
            "GET",
            path("/api/v1/audit"),
            query={
                "from": from_,
                "to": to,
                "timezone": timezone,
                "what": what,
                "id": id,
                "who": who,
                "user_id": user_id,
                "page_size": page_size,
                "cursor": cursor,
            },
        )
        return cast(models.AuditListAuditEntriesResponse, await self._send(call))

    async def identify(self) -> models.CallerIdentifyResponse:
        """Says whose the call's token is, and what it may do"""
        call = Call("GET", path("/api/v1/caller"))
        return cast(models.CallerIdentifyResponse, await self._send(call))

    async def list_keys(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
        sub: str | None = None,
    ) -> models.KeysListKeysResponse:
        """Lists keys, those that have lapsed or been revoked too"""
        call = Call(
            "GET",
            path("/api/v1/keys"),
            query={
                "q": q,
                "sort_by": sort_by,
                "sort_order": sort_order,
                "page": page,
                "page_size": page_size,
                "sub": sub,
            },
        )
        return cast(models.KeysListKeysResponse, await self._send(call))

    async def create_key(self, body: models.KeysCreateKeyRequest) -> models.KeysKey:
        """Makes a key"""
        call = Call("POST", path("/api/v1/keys"), body)
        return cast(models.KeysKey, await self._send(call))

    async def verify_key(self, body: models.KeysVerifyKeyRequest) -> models.KeysVerifyKeyResponse:
        """Says whose a customer's key is (needs `meter:delegate`)"""
        call = Call("POST", path("/api/v1/keys/verify"), body)
        return cast(models.KeysVerifyKeyResponse, await self._send(call))

    async def revoke_key(self, id: str, *, all: bool | None = None) -> models.KeysRevokeKeyResponse:
        """Ends a key, and those that were made with it, but for customers' keys"""
        call = Call("DELETE", path("/api/v1/keys/{}", id), query={"all": all})
        return cast(models.KeysRevokeKeyResponse, await self._send(call))

    async def get_key(self, id: str) -> models.KeysKey:
        """Reads a key"""
        call = Call("GET", path("/api/v1/keys/{}", id))
        return cast(models.KeysKey, await self._send(call))

    async def list_charges(
        self, *, user_id: str | None = None, page: int | None = None, page_size: int | None = None
    ) -> models.MeterListChargesResponse:
        """Lists a user's charges, newest first"""
        call = Call(
            "GET", path("/api/v1/meter/charges"), query={"user_id": user_id, "page": page, "page_size": page_size}
        )
        return cast(models.MeterListChargesResponse, await self._send(call))

    async def create_charge(self, body: models.MeterCreateChargeRequest) -> models.MeterCreateChargeResponse:
        """Puts an amount on a user's next statement, once for each key (needs `meter:customers`)"""
        call = Call("POST", path("/api/v1/meter/charges"), body)
        return cast(models.MeterCreateChargeResponse, await self._send(call))

    async def void_charge(self, body: models.MeterVoidChargeRequest) -> models.MeterVoidChargeResponse:
        """Takes back a charge that is on no statement (needs `meter:customers`)"""
        call = Call("POST", path("/api/v1/meter/charges/void"), body)
        return cast(models.MeterVoidChargeResponse, await self._send(call))

    async def list_closes(self) -> models.MeterListClosesResponse:
        """Lists the last 100 closes for all users, newest first (needs `meter:delegate`)"""
        call = Call("GET", path("/api/v1/meter/closes"))
        return cast(models.MeterListClosesResponse, await self._send(call))

    async def list_customers(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
        package: str | None = None,
        cursor: str | None = None,
    ) -> models.MeterListCustomersResponse:
        """Lists the customers, with those who only have usage (needs `meter:delegate`)"""
        call = Call(
            "GET",
            path("/api/v1/meter/customers"),
            query={
                "q": q,
                "sort_by": sort_by,
                "sort_order": sort_order,
                "page": page,
                "page_size": page_size,
                "package": package,
                "cursor": cursor,
            },
        )
        return cast(models.MeterListCustomersResponse, await self._send(call))

    async def get_customer(self, id: str) -> models.MeterCustomer:
        """Reads a customer"""
        call = Call("GET", path("/api/v1/meter/customers/{}", id))
        return cast(models.MeterCustomer, await self._send(call))

    async def update_customer(
        self, id: str, body: models.MeterCustomer, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterCustomer:
        """Replaces some of a customer's fields, and makes the customer if need be (needs `meter:customers`)"""
        call = Call(
            "PATCH",
            path("/api/v1/meter/customers/{}", id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterCustomer, await self._send(call))

    async def create_portal_link(
        self, id: str, body: models.MeterCreatePortalLinkRequest
    ) -> models.MeterCreatePortalLinkResponse:
        """Makes a link to a customer's own page (needs `meter:customers`)"""
        call = Call("POST", path("/api/v1/meter/customers/{}/portal", id), body)
        return cast(models.MeterCreatePortalLinkResponse, await self._send(call))

    async def cancel_subscription(
        self,
        id: str,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
        when: str | None = None,
        prorate: bool | None = None,
        dry_run: bool | None = None,
    ) -> models.MeterCancelSubscriptionResponse:
        """Changes a customer to no package (needs `meter:customers`)"""
        call = Call(
            "DELETE",
            path("/api/v1/meter/customers/{}/subscription", id),
            query={"when": when, "prorate": prorate, "dry_run": dry_run},
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterCancelSubscriptionResponse, await self._send(call))

    async def subscribe(
        self,
        id: str,
        body: models.MeterSubscribeRequest,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.MeterSubscribeResponse:
        """Puts a customer on a package, and bills what that adds (needs `meter:customers`)"""
        call = Call(
            "PUT",
            path("/api/v1/meter/customers/{}/subscription", id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterSubscribeResponse, await self._send(call))

    async def upcoming(self, id: str) -> models.MeterGetUpcomingResponse:
        """Shows what a customer's current cycle would close with, so far"""
        call = Call("GET", path("/api/v1/meter/customers/{}/upcoming", id))
        return cast(models.MeterGetUpcomingResponse, await self._send(call))

    async def try_metrics(self, body: models.MeterDryRunRequest) -> models.MeterDryRunResponse:
        """Says which of some changes would be refused if they were made in order, and makes none (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/dry-run"), body)
        return cast(models.MeterDryRunResponse, await self._send(call))

    async def erase(self, body: models.MeterEraseRequest) -> models.MeterEraseResponse:
        """Removes a user under every metric (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/erase"), body)
        return cast(models.MeterEraseResponse, await self._send(call))

    async def ingest(
        self, body: models.MeterIngestRequest, *, strict: bool | None = None
    ) -> models.MeterIngestResponse:
        """Records events"""
        call = Call("POST", path("/api/v1/meter/events"), body, query={"strict": strict})
        return cast(models.MeterIngestResponse, await self._send(call))

    async def list_metrics(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
    ) -> models.MeterListMetricsResponse:
        """Lists the deployment's metrics"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics"),
            query={"q": q, "sort_by": sort_by, "sort_order": sort_order, "page": page, "page_size": page_size},
        )
        return cast(models.MeterListMetricsResponse, await self._send(call))

    async def create_metric(self, body: models.MeterMetric) -> models.MeterMetric:
        """Creates a metric (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/metrics"), body)
        return cast(models.MeterMetric, await self._send(call))

    async def delete_metric(
        self, name: str, *, if_match: str | None = None, if_none_match: str | None = None, force: bool | None = None
    ) -> models.MeterDeleteMetricResponse:
        """Deletes a metric, with everything recorded under it (needs `meter:admin`)"""
        call = Call(
            "DELETE",
            path("/api/v1/meter/metrics/{}", name),
            query={"force": force},
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterDeleteMetricResponse, await self._send(call))

    async def get_metric(self, name: str) -> models.MeterMetric:
        """Reads a metric"""
        call = Call("GET", path("/api/v1/meter/metrics/{}", name))
        return cast(models.MeterMetric, await self._send(call))

    async def update_metric(
        self, name: str, body: models.MeterMetric, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterMetric:
        """Replaces some of a metric's fields (needs `meter:admin`)"""
        call = Call(
            "PATCH",
            path("/api/v1/meter/metrics/{}", name),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterMetric, await self._send(call))

    async def alarms(
        self,
        name: str,
        *,
        user_id: str | None = None,
        all_users: bool | None = None,
        page: int | None = None,
        page_size: int | None = None,
        cursor: str | None = None,
    ) -> models.MeterListAlarmsResponse:
        """Lists alarms, newest first"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/alarms", name),
            query={"user_id": user_id, "all_users": all_users, "page": page, "page_size": page_size, "cursor": cursor},
        )
        return cast(models.MeterListAlarmsResponse, await self._send(call))

    async def check_quota(self, name: str, body: models.MeterCheckRequest) -> models.MeterCheckResponse:
        """Says whether some units would fit the quota, and changes nothing"""
        call = Call("POST", path("/api/v1/meter/metrics/{}/check", name), body)
        return cast(models.MeterCheckResponse, await self._send(call))

    async def commit(
        self, name: str, body: models.MeterCommitRequest, *, idempotency_key: str | None = None
    ) -> models.MeterCommitResponse:
        """Settles a reservation, and releases what was not used"""
        call = Call(
            "POST", path("/api/v1/meter/metrics/{}/commit", name), body, headers={"Idempotency-Key": idempotency_key}
        )
        return cast(models.MeterCommitResponse, await self._send(call))

    async def list_events(
        self,
        name: str,
        *,
        from_: str | None = None,
        to: str | None = None,
        user_id: str | None = None,
        all_users: bool | None = None,
        timezone: str | None = None,
        idempotency_key: str | None = None,
        page_size: int | None = None,
        cursor: str | None = None,
    ) -> models.MeterListEventsResponse:
        """Lists events, newest first"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/events", name),
            query={
                "from": from_,
                "to": to,
                "user_id": user_id,
                "all_users": all_users,
                "timezone": timezone,
                "idempotency_key": idempotency_key,
                "page_size": page_size,
                "cursor": cursor,
            },
        )
        return cast(models.MeterListEventsResponse, await self._send(call))

    async def list_grants(
        self, name: str, *, user_id: str | None = None, page: int | None = None, page_size: int | None = None
    ) -> models.MeterListGrantsResponse:
        """Lists a user's grants, newest first"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/grants", name),
            query={"user_id": user_id, "page": page, "page_size": page_size},
        )
        return cast(models.MeterListGrantsResponse, await self._send(call))

    async def create_grant(self, name: str, body: models.MeterCreateGrantRequest) -> models.MeterCreateGrantResponse:
        """Gives a user credit, once for each key (needs `meter:customers`)"""
        call = Call("POST", path("/api/v1/meter/metrics/{}/grants", name), body)
        return cast(models.MeterCreateGrantResponse, await self._send(call))

    async def void_grant(self, name: str, body: models.MeterVoidGrantRequest) -> models.MeterVoidGrantResponse:
        """Takes back what is left of a grant (needs `meter:customers`)"""
        call = Call("POST", path("/api/v1/meter/metrics/{}/grants/void", name), body)
        return cast(models.MeterVoidGrantResponse, await self._send(call))

    async def list_prices(self, name: str, *, user_id: str | None = None) -> models.MeterListPricesResponse:
        """Lists a metric's prices, or a user's own, oldest first"""
        call = Call("GET", path("/api/v1/meter/metrics/{}/prices", name), query={"user_id": user_id})
        return cast(models.MeterListPricesResponse, await self._send(call))

    async def create_price(
        self, name: str, body: models.MeterDatedPrice, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterDatedPrice:
        """Adds a price for a metric, or for one of its users (needs `meter:admin`)"""
        call = Call(
            "POST",
            path("/api/v1/meter/metrics/{}/prices", name),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterDatedPrice, await self._send(call))

    async def delete_price(
        self, name: str, id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterDeletePriceResponse:
        """Deletes a price, so that the one before it holds on (needs `meter:admin`)"""
        call = Call(
            "DELETE",
            path("/api/v1/meter/metrics/{}/prices/{}", name, id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterDeletePriceResponse, await self._send(call))

    async def reserve(
        self, name: str, body: models.MeterReserveRequest, *, idempotency_key: str | None = None
    ) -> models.MeterReserveResponse:
        """Holds units against the quota, or fails with `quota_exceeded`"""
        call = Call(
            "POST", path("/api/v1/meter/metrics/{}/reserve", name), body, headers={"Idempotency-Key": idempotency_key}
        )
        return cast(models.MeterReserveResponse, await self._send(call))

    async def top(
        self,
        name: str,
        *,
        from_: str | None = None,
        to: str | None = None,
        user_id: str | None = None,
        all_users: bool | None = None,
        by: str | None = None,
        limit: int | None = None,
        timezone: str | None = None,
    ) -> models.MeterGetTopResponse:
        """Ranks users, or a dimension's values, by usage"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/top", name),
            query={
                "from": from_,
                "to": to,
                "user_id": user_id,
                "all_users": all_users,
                "by": by,
                "limit": limit,
                "timezone": timezone,
            },
        )
        return cast(models.MeterGetTopResponse, await self._send(call))

    async def usage(
        self,
        name: str,
        *,
        from_: str | None = None,
        to: str | None = None,
        user_id: str | None = None,
        all_users: bool | None = None,
        granularity: str | None = None,
        timezone: str | None = None,
        group_by: str | None = None,
        limit: int | None = None,
    ) -> models.MeterGetUsageResponse:
        """Reads usage over time"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/usage", name),
            query={
                "from": from_,
                "to": to,
                "user_id": user_id,
                "all_users": all_users,
                "granularity": granularity,
                "timezone": timezone,
                "group_by": group_by,
                "limit": limit,
            },
        )
        return cast(models.MeterGetUsageResponse, await self._send(call))

    async def usage_csv(
        self,
        name: str,
        *,
        from_: str | None = None,
        to: str | None = None,
        user_id: str | None = None,
        all_users: bool | None = None,
        granularity: str | None = None,
        timezone: str | None = None,
        group_by: str | None = None,
        limit: int | None = None,
        escape: bool | None = None,
    ) -> str:
        """Reads usage over time"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/usage", name),
            query={
                "format": "csv",
                "from": from_,
                "to": to,
                "user_id": user_id,
                "all_users": all_users,
                "granularity": granularity,
                "timezone": timezone,
                "group_by": group_by,
                "limit": limit,
                "escape": escape,
            },
        )
        return cast(str, await self._send(call))

    async def list_metric_users(
        self,
        name: str,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
        tier: str | None = None,
        cursor: str | None = None,
    ) -> models.MeterListUsersResponse:
        """Lists the users that have limits of their own (needs `meter:customers`)"""
        call = Call(
            "GET",
            path("/api/v1/meter/metrics/{}/users", name),
            query={
                "q": q,
                "sort_by": sort_by,
                "sort_order": sort_order,
                "page": page,
                "page_size": page_size,
                "tier": tier,
                "cursor": cursor,
            },
        )
        return cast(models.MeterListUsersResponse, await self._send(call))

    async def delete_metric_user(
        self, name: str, user_id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterDeleteUserResponse:
        """Returns a user to the metric's limits (needs `meter:customers`)"""
        call = Call(
            "DELETE",
            path("/api/v1/meter/metrics/{}/users/{}", name, user_id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterDeleteUserResponse, await self._send(call))

    async def get_metric_user(self, name: str, user_id: str) -> models.MeterUser:
        """Reads a user's own limits (needs `meter:customers`)"""
        call = Call("GET", path("/api/v1/meter/metrics/{}/users/{}", name, user_id))
        return cast(models.MeterUser, await self._send(call))

    async def update_metric_user(
        self,
        name: str,
        user_id: str,
        body: models.MeterUser,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.MeterUser:
        """Replaces some of a user's own limits (needs `meter:customers`)"""
        call = Call(
            "PATCH",
            path("/api/v1/meter/metrics/{}/users/{}", name, user_id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterUser, await self._send(call))

    async def set_metric_user(
        self,
        name: str,
        user_id: str,
        body: models.MeterUser,
        *,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> models.MeterUser:
        """Replaces a user's own limits (needs `meter:customers`)"""
        call = Call(
            "PUT",
            path("/api/v1/meter/metrics/{}/users/{}", name, user_id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterUser, await self._send(call))

    async def void(self, name: str, body: models.MeterVoidRequest) -> models.MeterVoidResponse:
        """Takes an event out of usage and quota (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/metrics/{}/void", name), body)
        return cast(models.MeterVoidResponse, await self._send(call))

    async def get_overview(self, *, user_id: str | None = None) -> models.MeterGetOverviewResponse:
        """Reads all that a page about one customer or user shows, in one call"""
        call = Call("GET", path("/api/v1/meter/overview"), query={"user_id": user_id})
        return cast(models.MeterGetOverviewResponse, await self._send(call))

    async def list_packages(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
    ) -> models.MeterListPackagesResponse:
        """Lists the packages (needs `meter:delegate`)"""
        call = Call(
            "GET",
            path("/api/v1/meter/packages"),
            query={"q": q, "sort_by": sort_by, "sort_order": sort_order, "page": page, "page_size": page_size},
        )
        return cast(models.MeterListPackagesResponse, await self._send(call))

    async def create_package(self, body: models.MeterPackage) -> models.MeterPackage:
        """Creates a package (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/packages"), body)
        return cast(models.MeterPackage, await self._send(call))

    async def delete_package(
        self, id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterDeletePackageResponse:
        """Deletes a package that no one is on, or is due to be on (needs `meter:admin`)"""
        call = Call(
            "DELETE",
            path("/api/v1/meter/packages/{}", id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterDeletePackageResponse, await self._send(call))

    async def get_package(self, id: str) -> models.MeterPackage:
        """Reads a package's latest version (needs `meter:delegate`)"""
        call = Call("GET", path("/api/v1/meter/packages/{}", id))
        return cast(models.MeterPackage, await self._send(call))

    async def update_package(
        self, id: str, body: models.MeterPackage, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterPackage:
        """Replaces some of a package's fields (needs `meter:admin`)"""
        call = Call(
            "PATCH",
            path("/api/v1/meter/packages/{}", id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterPackage, await self._send(call))

    async def migrate_package(
        self, id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterPackage:
        """Moves a package's subscribers to its latest version, each at the end of its term (needs `meter:admin`)"""
        call = Call(
            "POST",
            path("/api/v1/meter/packages/{}/migrate", id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.MeterPackage, await self._send(call))

    async def list_package_versions(self, id: str) -> models.MeterListPackageVersionsResponse:
        """Lists a package's versions, newest first, and counts their subscribers (needs `meter:delegate`)"""
        call = Call("GET", path("/api/v1/meter/packages/{}/versions", id))
        return cast(models.MeterListPackageVersionsResponse, await self._send(call))

    async def list_refusals(
        self,
        *,
        user_id: str | None = None,
        from_: str | None = None,
        to: str | None = None,
        timezone: str | None = None,
        page_size: int | None = None,
        cursor: str | None = None,
    ) -> models.MeterListRefusalsResponse:
        """Lists the minutes in which a user, or anyone below it, was refused, newest first (needs `meter:delegate`)"""
        call = Call(
            "GET",
            path("/api/v1/meter/refusals"),
            query={
                "user_id": user_id,
                "from": from_,
                "to": to,
                "timezone": timezone,
                "page_size": page_size,
                "cursor": cursor,
            },
        )
        return cast(models.MeterListRefusalsResponse, await self._send(call))

    async def report(
        self,
        *,
        from_: str | None = None,
        to: str | None = None,
        user_id: str | None = None,
        all_users: bool | None = None,
        timezone: str | None = None,
        metric: str | None = None,
    ) -> models.MeterGetReportResponse:
        """Reads usage and its price, by user and metric"""
        call = Call(
            "GET",
            path("/api/v1/meter/reports"),
            query={
                "from": from_,
                "to": to,
                "user_id": user_id,
                "all_users": all_users,
                "timezone": timezone,
                "metric": metric,
            },
        )
        return cast(models.MeterGetReportResponse, await self._send(call))

    async def report_csv(
        self,
        *,
        from_: str | None = None,
        to: str | None = None,
        user_id: str | None = None,
        all_users: bool | None = None,
        timezone: str | None = None,
        metric: str | None = None,
        escape: bool | None = None,
    ) -> str:
        """Reads usage and its price, by user and metric"""
        call = Call(
            "GET",
            path("/api/v1/meter/reports"),
            query={
                "format": "csv",
                "from": from_,
                "to": to,
                "user_id": user_id,
                "all_users": all_users,
                "timezone": timezone,
                "metric": metric,
                "escape": escape,
            },
        )
        return cast(str, await self._send(call))

    async def get_revenue(
        self, *, first_month: str | None = None, last_month: str | None = None
    ) -> models.MeterGetRevenueResponse:
        """Sums statements by month, currency and package (needs `meter:delegate`)"""
        call = Call("GET", path("/api/v1/meter/revenue"), query={"first_month": first_month, "last_month": last_month})
        return cast(models.MeterGetRevenueResponse, await self._send(call))

    async def get_sender(self) -> models.MeterSender:
        """Reads whom statements are from"""
        call = Call("GET", path("/api/v1/meter/sender"))
        return cast(models.MeterSender, await self._send(call))

    async def update_sender(
        self, body: models.MeterSender, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.MeterSender:
        """Replaces some of the sender's fields (needs `meter:admin`)"""
        call = Call(
            "PATCH", path("/api/v1/meter/sender"), body, headers={"If-Match": if_match, "If-None-Match": if_none_match}
        )
        return cast(models.MeterSender, await self._send(call))

    async def list_statements(
        self,
        *,
        user_id: str | None = None,
        all_users: bool | None = None,
        from_: str | None = None,
        to: str | None = None,
        timezone: str | None = None,
        page_size: int | None = None,
        cursor: str | None = None,
        month: str | None = None,
        payment: str | None = None,
    ) -> models.MeterListStatementsResponse:
        """Lists statements, newest first"""
        call = Call(
            "GET",
            path("/api/v1/meter/statements"),
            query={
                "user_id": user_id,
                "all_users": all_users,
                "from": from_,
                "to": to,
                "timezone": timezone,
                "page_size": page_size,
                "cursor": cursor,
                "month": month,
                "payment": payment,
            },
        )
        return cast(models.MeterListStatementsResponse, await self._send(call))

    async def list_statements_csv(
        self,
        *,
        user_id: str | None = None,
        all_users: bool | None = None,
        from_: str | None = None,
        to: str | None = None,
        timezone: str | None = None,
        page_size: int | None = None,
        cursor: str | None = None,
        month: str | None = None,
        payment: str | None = None,
        escape: bool | None = None,
        all_pages: bool | None = None,
    ) -> str:
        """Lists statements, newest first"""
        call = Call(
            "GET",
            path("/api/v1/meter/statements"),
            query={
                "format": "csv",
                "user_id": user_id,
                "all_users": all_users,
                "from": from_,
                "to": to,
                "timezone": timezone,
                "page_size": page_size,
                "cursor": cursor,
                "month": month,
                "payment": payment,
                "escape": escape,
                "all_pages": all_pages,
            },
        )
        return cast(str, await self._send(call))

    async def close_statements(self, body: models.MeterCloseStatementsRequest) -> models.MeterCloseStatementsResponse:
        """Closes a period, and makes its statements (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/statements"), body)
        return cast(models.MeterCloseStatementsResponse, await self._send(call))

    async def get_statement(self, id: str) -> models.MeterStatement:
        """Reads a statement"""
        call = Call("GET", path("/api/v1/meter/statements/{}", id))
        return cast(models.MeterStatement, await self._send(call))

    async def get_statement_csv(self, id: str, *, escape: bool | None = None) -> str:
        """Reads a statement"""
        call = Call("GET", path("/api/v1/meter/statements/{}", id), query={"format": "csv", "escape": escape})
        return cast(str, await self._send(call))

    async def update_statement(self, id: str, body: models.MeterUpdateStatementRequest) -> models.MeterStatement:
        """Records how a statement's payment stands (needs `meter:customers`)"""
        call = Call("PATCH", path("/api/v1/meter/statements/{}", id), body)
        return cast(models.MeterStatement, await self._send(call))

    async def resend_webhooks(self) -> models.MeterResendWebhooksResponse:
        """Sends the webhook every message that was given up (needs `meter:admin`)"""
        call = Call("POST", path("/api/v1/meter/webhooks/resend"))
        return cast(models.MeterResendWebhooksResponse, await self._send(call))

    async def authorize(
        self,
        *,
        deny_status: int | None = None,
        x_forwarded_uri: str | None = None,
        x_forwarded_method: str | None = None,
    ) -> object:
        """Meters another API's request, for a proxy (any method)"""
        call = Call(
            "GET",
            path("/api/v1/rate-limits/authorize"),
            query={"deny_status": deny_status},
            headers={"X-Forwarded-Uri": x_forwarded_uri, "X-Forwarded-Method": x_forwarded_method},
        )
        return cast(object, await self._send(call))

    async def me(
        self, *, endpoint: str | None = None, method: str | None = None
    ) -> models.PlatformLimiterGetBudgetResponse:
        """Reads your own budget, without spending it"""
        call = Call("GET", path("/api/v1/rate-limits/me"), query={"endpoint": endpoint, "method": method})
        return cast(models.PlatformLimiterGetBudgetResponse, await self._send(call))

    async def settle(self, body: models.AdmissionSettleRequest) -> models.AdmissionSettleResponse:
        """Settles an admitted request (needs `meter:delegate`)"""
        call = Call("POST", path("/api/v1/settle"), body)
        return cast(models.AdmissionSettleResponse, await self._send(call))

    async def batch_check(
        self, body: models.ThrottleBatchCheckRequest, *, idempotency_key: str | None = None
    ) -> models.ThrottleBatchCheckResponse:
        """Makes several checks, each on its own or all or nothing"""
        call = Call("POST", path("/api/v1/throttle/check"), body, headers={"Idempotency-Key": idempotency_key})
        return cast(models.ThrottleBatchCheckResponse, await self._send(call))

    async def try_plans(self, body: models.ThrottleDryRunRequest) -> models.ThrottleDryRunResponse:
        """Says which of some changes would be refused if they were made in order, and makes none"""
        call = Call("POST", path("/api/v1/throttle/dry-run"), body)
        return cast(models.ThrottleDryRunResponse, await self._send(call))

    async def list_plans(
        self,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
        tag: str | None = None,
    ) -> models.ThrottleListPlansResponse:
        """Lists the caller's plans"""
        call = Call(
            "GET",
            path("/api/v1/throttle/plans"),
            query={
                "q": q,
                "sort_by": sort_by,
                "sort_order": sort_order,
                "page": page,
                "page_size": page_size,
                "tag": tag,
            },
        )
        return cast(models.ThrottleListPlansResponse, await self._send(call))

    async def create_plan(self, body: models.ThrottlePlan) -> models.ThrottlePlan:
        """Creates a plan"""
        call = Call("POST", path("/api/v1/throttle/plans"), body)
        return cast(models.ThrottlePlan, await self._send(call))

    async def delete_plan(
        self, id: str, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.ThrottleDeletePlanResponse:
        """Deletes a plan, with its buckets and counters"""
        call = Call(
            "DELETE",
            path("/api/v1/throttle/plans/{}", id),
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.ThrottleDeletePlanResponse, await self._send(call))

    async def get_plan(self, id: str) -> models.ThrottlePlan:
        """Reads a plan"""
        call = Call("GET", path("/api/v1/throttle/plans/{}", id))
        return cast(models.ThrottlePlan, await self._send(call))

    async def update_plan(
        self, id: str, body: models.ThrottlePlan, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.ThrottlePlan:
        """Replaces some of a plan's fields"""
        call = Call(
            "PATCH",
            path("/api/v1/throttle/plans/{}", id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.ThrottlePlan, await self._send(call))

    async def activity(self, id: str, *, minutes: int | None = None, subject: str | None = None) -> models.Activity:
        """Says who was limited, when, and by what"""
        call = Call(
            "GET", path("/api/v1/throttle/plans/{}/activity", id), query={"minutes": minutes, "subject": subject}
        )
        return cast(models.Activity, await self._send(call))

    async def check(
        self,
        id: str,
        body: models.CheckBody,
        *,
        enforce: Literal["soft", "hard"] | None = None,
        idempotency_key: str | None = None,
    ) -> models.ThrottleCheckResponse:
        """Spends from a subject's limits"""
        call = Call(
            "POST",
            path("/api/v1/throttle/plans/{}/check", id),
            body,
            query={"enforce": enforce},
            headers={"Idempotency-Key": idempotency_key},
        )
        return cast(models.ThrottleCheckResponse, await self._send(call))

    async def delete_override(
        self, id: str, *, if_match: str | None = None, if_none_match: str | None = None, subject: str | None = None
    ) -> models.ThrottleDeleteOverrideResponse:
        """Deletes an override"""
        call = Call(
            "DELETE",
            path("/api/v1/throttle/plans/{}/overrides", id),
            query={"subject": subject},
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.ThrottleDeleteOverrideResponse, await self._send(call))

    async def list_overrides(
        self,
        id: str,
        *,
        q: str | None = None,
        sort_by: str | None = None,
        sort_order: str | None = None,
        page: int | None = None,
        page_size: int | None = None,
    ) -> models.ThrottleListOverridesResponse:
        """Lists a plan's overrides"""
        call = Call(
            "GET",
            path("/api/v1/throttle/plans/{}/overrides", id),
            query={"q": q, "sort_by": sort_by, "sort_order": sort_order, "page": page, "page_size": page_size},
        )
        return cast(models.ThrottleListOverridesResponse, await self._send(call))

    async def set_override(
        self, id: str, body: models.ThrottleOverride, *, if_match: str | None = None, if_none_match: str | None = None
    ) -> models.ThrottleOverride:
        """Gives a subject, or a prefix, a tier or limits of its own"""
        call = Call(
            "PUT",
            path("/api/v1/throttle/plans/{}/overrides", id),
            body,
            headers={"If-Match": if_match, "If-None-Match": if_none_match},
        )
        return cast(models.ThrottleOverride, await self._send(call))

    async def peek(
        self, id: str, *, subject: str | None = None, action: str | None = None
    ) -> models.ThrottlePeekResponse:
        """Reads a subject's limits without spending"""
        call = Call("GET", path("/api/v1/throttle/plans/{}/peek", id), query={"subject": subject, "action": action})
        return cast(models.ThrottlePeekResponse, await self._send(call))

    async def refund(self, id: str, body: models.ThrottleRefundRequest) -> models.ThrottleRefundResponse:
        """Gives back what one check spent, once"""
        call = Call("POST", path("/api/v1/throttle/plans/{}/refund", id), body)
        return cast(models.ThrottleRefundResponse, await self._send(call))

    async def release(self, id: str, body: models.ThrottleReleaseRequest) -> models.ThrottleReleaseResponse:
        """Frees the slots that a check holds, and can refund part of its cost too"""
        call = Call("POST", path("/api/v1/throttle/plans/{}/release", id), body)
        return cast(models.ThrottleReleaseResponse, await self._send(call))

    async def renew(self, id: str, body: models.ThrottleRenewRequest) -> models.ThrottleRenewResponse:
        """Starts the time of a check's slots again"""
        call = Call("POST", path("/api/v1/throttle/plans/{}/renew", id), body)
        return cast(models.ThrottleRenewResponse, await self._send(call))

    async def reset(self, id: str, body: models.ThrottleResetRequest) -> models.ThrottleResetResponse:
        """Clears what a subject has spent (needs `throttle:admin`)"""
        call = Call("POST", path("/api/v1/throttle/plans/{}/reset", id), body)
        return cast(models.ThrottleResetResponse, await self._send(call))

    async def stats(self, id: str) -> models.ThrottleGetStatsResponse:
        """Reads a plan's counters"""
        call = Call("GET", path("/api/v1/throttle/plans/{}/stats", id))
        return cast(models.ThrottleGetStatsResponse, await self._send(call))
