"""Reading the pages as a viewer does."""

from tests.browser import expect

# Player 1 takes the momentum, and then loses it.
SWING = "1" * 12 + "2" * 16


async def expect_score(place, first, second):
    """Each row's figures, left to right: "6 2 40". A tiebreak's points run on: "613" for 6¹³."""
    for row, figures in (("p1", first), ("p2", second)):
        await expect(place.locator(f".side.{row} [role=cell]")).to_have_text(figures.split())


async def graphed_points(graph):
    """How many points the line of a graph goes through, not counting the start."""
    return (await graph.locator(".chart-line").get_attribute("d")).count("L")


async def boxes(page, selector):
    """`(left, top, right, bottom)` of each element that takes up room."""
    return await page.locator(selector).evaluate_all(
        """nodes => nodes.map(node => node.getBoundingClientRect())
                         .filter(box => box.width)
                         .map(box => [box.left, box.top, box.right, box.bottom])"""
    )
