// Runs inside each map's frame. Outlines are fetched once and then restyled in place, so a live
// update is small and keeps the view and any open tooltip. ui/maps.py is the other half.
window.spatialfair = (() => {
  const MANY_SHAPES = 300;
  const TOOLTIP_HEIGHT = 110;
  let map, bounds, drawnStyle, state, shapesUrl, labelLayer, fitTo, fixed;
  let shapes = [];
  let shapeLayer = null;
  let draftLoaded = false;
  const pictures = new Map();
  const renderers = {};

  // Users' text is only ever set as text.
  const textNode = (text) => Object.assign(document.createElement("span"), { textContent: text });

  function setUp(leafletMap, options) {
    map = leafletMap;
    bounds = L.latLngBounds(options.bounds);
    ({ drawnStyle, fixed } = options);
    finishPolygonsOnLastPoint();
    for (const [pane, zIndex] of [["below", 310], ["partitions", 320], ["above", 330]]) {
      map.createPane(pane).style.zIndex = zIndex;
      if (pane !== "partitions") map.getPane(pane).style.pointerEvents = "none";
    }
    if (options.fixed) {
      for (const handler of ["dragging", "doubleClickZoom", "touchZoom", "boxZoom", "keyboard"]) map[handler].disable();
    } else {
      L.control.zoom({ position: "bottomright" }).addTo(map);
    }
    labelLayer = L.layerGroup().addTo(map);
    map.on("zoomend", drawLabels);

    let touched = false;
    let following = false;
    const quietly = (move) => { following = true; move(); following = false; };
    const container = map.getContainer();
    // Leaflet focuses the map on a press, which would scroll the page from under the pointer.
    container.focus = () => HTMLElement.prototype.focus.call(container, { preventScroll: true });
    // Heights are chosen for a projector, and grow on a larger screen.
    const growth = Math.min(1.5, parent.innerWidth / 1280, parent.innerHeight / 720);
    frameElement.style.minHeight = container.style.minHeight = `${Math.round(options.height * growth)}px`;
    for (const event of ["pointerdown", "wheel", "keydown"]) {
      container.addEventListener(event, () => { touched = !options.fixed; }, { capture: true });
    }
    map.on("draw:toolbaropened", () => container.classList.add("drawing"));
    map.on("draw:toolbarclosed", () => container.classList.remove("drawing"));
    // An edit counts at once, so that keeping the drawing without pressing Save loses nothing.
    const report = () => setTimeout(() => map.fire("draw:edited", { layers: L.layerGroup() }));
    map.on("draw:editvertex draw:editmove draw:editresize draw:editstop draw:deletestop", report);
    map.on("draw:deletestart", () => window.drawnItems.on("layerremove", report));
    // The wheel scrolls the page until the map is clicked.
    container.addEventListener("pointerdown", () => options.fixed || map.scrollWheelZoom.enable());
    container.addEventListener("pointerleave", () => map.scrollWheelZoom.disable());
    let focus = bounds;
    const fit = () => quietly(() => {
      map.invalidateSize();
      if (!touched) map.fitBounds(focus, { animate: false, padding: [options.padding, options.padding] });
    });
    // Other borders on much the same ground leave the view alone.
    fitTo = (wanted) => {
      if (focus.pad(0.02).contains(wanted) && wanted.pad(0.02).contains(focus)) return;
      [focus, touched] = [wanted, false];
      fit();
    };
    new ResizeObserver(fit).observe(container);
    fit();

    if (!options.group) return;
    const channel = `spatialfair-view-${options.group}`;
    const follow = ({ detail }) => {
      if (detail.map === map) return;
      touched = true;
      quietly(() => map.setView(detail.centre, detail.zoom, { animate: false }));
    };
    parent.addEventListener(channel, follow);
    addEventListener("pagehide", () => parent.removeEventListener(channel, follow));
    map.on("move", () => {
      if (following || !touched) return;
      const { lat, lng } = map.getCenter();
      const detail = { map, centre: [lat, lng], zoom: map.getZoom() };
      parent.dispatchEvent(new CustomEvent(channel, { detail }));
    });
  }

  // Leaflet.draw ends a line on its last point, but a polygon only on its first.
  function finishPolygonsOnLastPoint() {
    if (!L.Draw) return;
    const onFirst = L.Draw.Polygon.prototype._updateFinishHandler;
    L.Draw.Polygon.include({
      _updateFinishHandler() {
        onFirst.call(this);
        L.Draw.Polyline.prototype._updateFinishHandler.call(this);
      },
    });
  }

  async function show(encoded) {
    state = JSON.parse(atob(encoded));
    showPictures();
    if (state.draft && !draftLoaded) {
      L.geoJSON(state.draft, { style: drawnStyle }).eachLayer((layer) => window.drawnItems.addLayer(layer));
      draftLoaded = true;
    }
    const wanted = state.outlines;
    if (wanted !== shapesUrl) {
      const outlines = wanted ? await fetchOutlines(wanted) : { features: [] };
      if (!outlines || wanted !== state.outlines) return;
      if (wanted !== shapesUrl) replaceShapes(outlines);
      shapesUrl = wanted;
    }
    const borders = shapes.length && !state.draft ? shapeLayer.getBounds() : bounds;
    fitTo(state.focus ? L.latLngBounds(state.focus) : borders);
    shapes.forEach(restyle);
    drawLabels();
  }

  // With the server gone, Streamlit says so, and the map stays as it is.
  const fetchOutlines = (url) => fetch(url).then((reply) => reply.json()).catch(() => null);

  function showPictures() {
    const wanted = new Map([
      ...state.below.map((url) => [url, "below"]),
      ...state.above.map((url) => [url, "above"]),
    ]);
    for (const [url, layer] of pictures) {
      if (!wanted.has(url)) { layer.remove(); pictures.delete(url); }
    }
    for (const [url, pane] of wanted) {
      if (!pictures.has(url)) pictures.set(url, L.imageOverlay(url, bounds, { pane }).addTo(map));
      pictures.get(url).bringToFront();
    }
  }

  function replaceShapes(outlines) {
    shapeLayer?.remove();
    const many = outlines.features.length > MANY_SHAPES;
    const renderer = (renderers[many] ??= (many ? L.canvas : L.svg)({ pane: "partitions" }));
    shapeLayer = L.geoJSON(outlines, { renderer, pane: "partitions", smoothFactor: 0.3 }).addTo(map);
    shapes = shapeLayer.getLayers();
    shapes.forEach((shape, index) => {
      // A frame would cut off a tooltip, so it leans towards the middle.
      shape.on("mouseover mousemove", ({ containerPoint }) => {
        shape.getTooltip().options.offset = [0, TOOLTIP_HEIGHT * (0.5 - containerPoint.y / map.getSize().y)];
      });
      shape.bindTooltip(() => textNode(state.shading.tips[index]), { sticky: true });
      const report = () => state.clickable && Streamlit.setComponentValue({ clicked: index, at: Date.now() });
      shape.on("click", report);
      // A board's few cells are played with Tab and Enter. Other maps have a menu of partitions.
      shape.getElement()?.setAttribute("tabindex", fixed ? 0 : -1);
      shape.getElement()?.addEventListener("keydown", ({ key }) => key === "Enter" && report());
    });
  }

  function restyle(shape, index) {
    const fill = state.shading.fills[index];
    const { outline } = state.shading;
    const selected = index === state.selected;
    shape.setStyle({
      fillColor: fill ?? "#ffffff",
      fillOpacity: fill ? state.shading.opacity : 0,
      color: selected ? "#111111" : outline ?? (fill ? "#7d7d7d" : "#666666"),
      weight: selected || outline ? 3 : shapes.length > MANY_SHAPES ? 0.2 : 0.7,
      dashArray: fill || selected ? null : "3 3",
    });
    if (selected) shape.bringToFront();
    if (shape.isTooltipOpen()) shape.getTooltip().update();
  }

  // A label is drawn only where it fits, so zooming in shows more of them.
  function drawLabels() {
    labelLayer.clearLayers();
    if (shapes.length > MANY_SHAPES || shapesUrl !== state?.outlines) return;
    shapes.forEach((shape, index) => {
      const label = state.shading.labels[index];
      const box = shape.getBounds();
      const size = map.project(box.getSouthEast()).subtract(map.project(box.getNorthWest()));
      if (!label || size.x < 7 * label.length + 10 || size.y < 18) return;
      const [lng, lat] = shape.feature.properties.anchor;
      const icon = L.divIcon({ className: "partition-label", html: textNode(label), iconSize: [0, 0] });
      L.marker([lat, lng], { icon, interactive: false, keyboard: false }).addTo(labelLayer);
    });
  }

  return { setUp, show };
})();
