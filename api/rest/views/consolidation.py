"""Routes for related cards, consolidation jobs and their proposals."""

import msgspec
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import Grant
from api.rest import schemas
from api.rest.openapi import documented
from api.rest.pagination import paginate
from api.rest.views.base import ProjectView
from memory.consolidation import jobs
from memory.consolidation.related import related_cards
from memory.models import Job, Proposal
from memory.queries import lookups
from memory.services.review import Decision, decide
from memory.stores import read_store
from memsea.core.errors import NotFound
from memsea.core.parsing import parse


def related_results(grant: Grant, key: str) -> schemas.RelatedCards:
    found = related_cards(grant, key)
    results = [schemas.extend(card, schemas.RelatedCard, relation=how) for card, how in found]
    return schemas.RelatedCards(results)


class RelatedView(ProjectView):
    @documented("list_related", schemas.RelatedCards)
    def get(self, request: Request, project: str, id: str) -> Response:
        """The few cards that this one probably repeats or replaces."""
        return Response(related_results(self.grant, id))


class ConsolidateView(ProjectView):
    @documented("consolidate", {202: schemas.JobStarted}, body=jobs.Consolidation)
    def post(self, request: Request, project: str) -> Response:
        """Start a job that merges repeats, and proposes other close pairs for review."""
        self.grant.require_write()
        job = jobs.start(self.grant, parse(request.data or {}, jobs.Consolidation))
        path = f"{request.path.removesuffix('consolidate/')}jobs/{job.pk}/"
        return Response(schemas.JobStarted(path), status=202, headers={"Location": path})


class JobView(ProjectView):
    @documented("get_job", schemas.Job)
    def get(self, request: Request, project: str, id: int) -> Response:
        """How far a job has come, and its report once it is done."""
        job = Job.objects.filter(store=read_store(self.grant).pk, pk=id).first()
        if job is None:
            raise NotFound(f"There is no job {id} in '{project}'.")
        names = "id", "threshold", "dry_run", "error", "created_at", "updated_at"
        fields = {name: getattr(job, name) for name in names} | {"state": job.status}
        return Response(msgspec.convert(job.report | fields, schemas.Job))


class ProposalsView(ProjectView):
    @documented("list_proposals", schemas.ProposalPage, query=schemas.ProposalQuery)
    def get(self, request: Request, project: str) -> Response:
        """Open proposals, best first."""
        query = self.query(schemas.ProposalQuery)
        rows = lookups.open_proposals(read_store(self.grant)).select_related("first", "second")
        rows = rows.filter(type=query.type) if query.type else rows
        page, next_page = paginate(request, rows, query, "-score")
        return Response(schemas.ProposalPage([_proposal_schema(each) for each in page], next_page))


class ProposalView(ProjectView):
    @documented("decide_proposal", schemas.Proposal, body=Decision)
    def post(self, request: Request, project: str, id: int) -> Response:
        """Decide a proposal. Restoring the card that was dropped undoes it."""
        self.grant.require_write()
        return Response(_proposal_schema(decide(self.grant, id, parse(request.data, Decision))))


def _proposal_schema(proposal: Proposal) -> schemas.Proposal:
    return schemas.Proposal(
        id=proposal.pk,
        type=proposal.type,
        score=round(proposal.score, 4),
        state=proposal.status,
        cards=[card.key for card in proposal.newer_first],
        versions=[card.version for card in proposal.newer_first],
        updated_at=proposal.updated_at,
    )
