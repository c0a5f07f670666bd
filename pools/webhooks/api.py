"""The routes for outgoing webhooks."""

from http import HTTPStatus
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from pools.api.base import KeyedView
from pools.api.fields import Strict
from pools.api.idempotency import write
from pools.api.paging import PageQuery, page, page_of
from pools.api.views import answers, example
from pools.errors import Refused
from pools.webhooks import addresses, endpoints
from pools.webhooks import serializers as shapes
from pools.webhooks.models import Delivery, Endpoint

TAGS = ["Webhooks"]


def endpoint_numbered(number: int) -> Endpoint:
    if endpoint := Endpoint.objects.present().filter(pk=number).first():
        return endpoint
    raise NotFound(f"There is no endpoint {number}.")


def deliveries() -> QuerySet[Delivery]:
    kept = Delivery.objects.exclude(endpoint__state=Endpoint.State.REMOVED)
    return kept.select_related("event").prefetch_related("attempts")


def delivery_numbered(number: int) -> Delivery:
    if delivery := deliveries().filter(pk=number).first():
        return delivery
    raise NotFound(f"There is no delivery {number}.")


class WebhookView(KeyedView):
    def show(
        self, shape: type[serializers.Serializer[Any]], row: Any, status: int = HTTPStatus.OK
    ) -> Response:
        return Response(shape(row, context={"key": self.key}).data, int(status))


class TakesUrl(WebhookView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """The name is looked up before the write's transaction, which intake may wait for."""
        super().initial(request, *args, **kwargs)
        if request.method not in SAFE_METHODS and isinstance(url := request.data.get("url"), str):
            addresses.vet(url.strip())


@extend_schema(tags=TAGS)
class Endpoints(TakesUrl):
    @extend_schema(
        operation_id="list_endpoints",
        summary="List endpoints",
        parameters=[PageQuery],
        responses=answers(200, page_of(shapes.EndpointSerializer), "Endpoints, oldest first."),
    )
    def get(self, request: Request) -> Response:
        found = Endpoint.objects.present().prefetch_related("pools")
        return page(found, PageQuery.of(request), shapes.EndpointSerializer, key=self.key)

    @extend_schema(
        operation_id="add_endpoint",
        summary="Add an endpoint",
        description="It gets the events that commit from now on.",
        request=shapes.NewEndpointSerializer,
        examples=example(url="https://example.com/hooks/dibs", types=["claim.granted"]),
        responses=answers(201, shapes.SecretEndpointSerializer, "The endpoint, with its secret."),
    )
    @write
    def post(self, request: Request) -> Response:
        endpoint = endpoints.add(**shapes.NewEndpointSerializer.read(request.data))
        return self.show(shapes.SecretEndpointSerializer, endpoint, HTTPStatus.CREATED)


@extend_schema(tags=TAGS)
class OneEndpoint(TakesUrl):
    @extend_schema(
        operation_id="read_endpoint",
        summary="Read an endpoint",
        responses=answers(200, shapes.EndpointSerializer, "The endpoint."),
    )
    def get(self, request: Request, id: int) -> Response:
        return self.show(shapes.EndpointSerializer, endpoint_numbered(id))

    @extend_schema(
        operation_id="change_endpoint",
        summary="Change, pause or resume an endpoint",
        request=shapes.EndpointChangeSerializer,
        examples=example(paused=False),
        responses=answers(200, shapes.EndpointSerializer, "The endpoint."),
    )
    @write
    def patch(self, request: Request, id: int) -> Response:
        changes = shapes.EndpointChangeSerializer.read(request.data, partial=True)
        paused = changes.pop("paused", None)
        endpoint = endpoints.change(endpoint_numbered(id), **changes)
        if paused is not None:
            endpoint = endpoints.pause(endpoint) if paused else endpoints.resume(endpoint)
        return self.show(shapes.EndpointSerializer, endpoint)

    @extend_schema(
        operation_id="remove_endpoint",
        summary="Remove an endpoint",
        description="What it has not been sent is dropped.",
        responses=answers(200, shapes.EndpointSerializer, "The removed endpoint."),
    )
    @write
    def delete(self, request: Request, id: int) -> Response:
        Strict.read(request.data)
        return self.show(shapes.EndpointSerializer, endpoints.remove(endpoint_numbered(id)))


@extend_schema(tags=TAGS)
class Rotate(WebhookView):
    @extend_schema(
        operation_id="rotate_secret",
        summary="Give an endpoint a new secret",
        request=shapes.RotationSerializer,
        responses=answers(200, shapes.SecretEndpointSerializer, "The endpoint, with its secret."),
    )
    @write
    def post(self, request: Request, id: int) -> Response:
        overlap = shapes.RotationSerializer.read(request.data)
        endpoint = endpoints.rotate(endpoint_numbered(id), **overlap)
        return self.show(shapes.SecretEndpointSerializer, endpoint)


@extend_schema(tags=TAGS)
class SendTest(WebhookView):
    @extend_schema(
        operation_id="test_endpoint",
        summary="Send a test",
        description="A worker posts an `endpoint.test`, once, even if the endpoint is paused.",
        request=None,
        responses=answers(202, shapes.DeliverySerializer, "Read this delivery for the outcome."),
    )
    @write
    def post(self, request: Request, id: int) -> Response:
        Strict.read(request.data)
        delivery = endpoints.send_test(endpoint_numbered(id))
        return self.show(shapes.DeliverySerializer, delivery, HTTPStatus.ACCEPTED)


@extend_schema(tags=TAGS)
class Replay(WebhookView):
    @extend_schema(
        operation_id="replay_events",
        summary="Send an endpoint's events again",
        description="All since a time or, without one, those that have failed or wait for a retry.",
        request=shapes.ReplaySerializer,
        responses=answers(202, shapes.EndpointSerializer, "The endpoint."),
    )
    @write
    def post(self, request: Request, id: int) -> Response:
        endpoint = endpoint_numbered(id)
        if since := shapes.ReplaySerializer.read(request.data).get("since"):
            endpoint = endpoints.replay_since(endpoint, since)
        else:
            endpoints.retry(endpoint)
        return self.show(shapes.EndpointSerializer, endpoint, HTTPStatus.ACCEPTED)


@extend_schema(tags=TAGS)
class Deliveries(WebhookView):
    @extend_schema(
        operation_id="list_deliveries",
        summary="List an endpoint's deliveries",
        parameters=[shapes.DeliveryQuery],
        responses=answers(200, page_of(shapes.DeliverySerializer), "Deliveries, oldest first."),
    )
    def get(self, request: Request, id: int) -> Response:
        found = deliveries().filter(endpoint=endpoint_numbered(id))
        query = shapes.DeliveryQuery.of(request)
        if "state" in query:
            found = found.filter(state=query["state"])
        return page(found, query, shapes.DeliverySerializer, key=self.key)


@extend_schema(tags=TAGS)
class OneDelivery(WebhookView):
    @extend_schema(
        operation_id="read_delivery",
        summary="Read a delivery",
        responses=answers(200, shapes.DeliverySerializer, "The delivery, with its attempts."),
    )
    def get(self, request: Request, id: int) -> Response:
        return self.show(shapes.DeliverySerializer, delivery_numbered(id))

    @extend_schema(
        operation_id="change_delivery",
        summary="Replay or dismiss a delivery",
        request=shapes.DeliveryChangeSerializer,
        examples=example(state="queued"),
        responses=answers(200, shapes.DeliverySerializer, "The delivery."),
    )
    @write
    def patch(self, request: Request, id: int) -> Response:
        endpoint = delivery_numbered(id).endpoint
        if state := shapes.DeliveryChangeSerializer.read(request.data, partial=True).get("state"):
            act = endpoints.replay if state == Delivery.State.QUEUED else endpoints.dismiss
            act(endpoint, Delivery.objects.filter(pk=id))
        delivery = delivery_numbered(id)
        if state and delivery.state != state:
            raise Refused(f"A delivery that is {delivery.state} cannot be {state}.")
        return self.show(shapes.DeliverySerializer, delivery)
