// On a phone the sidebar is a drawer that covers the page, so it closes once a choice has been made in it.

function closeDrawerIfChanged(address) {
  const hasChanged = (window.fisherLabAddress ?? address) !== address;
  window.fisherLabAddress = address;
  const drawer = document.querySelector("[data-testid=stSidebar][data-collapsed=false]");
  const isMidway = document.activeElement?.closest("[data-testid=stNumberInput], [data-testid=stMultiSelect]");
  if (hasChanged && innerWidth < 768 && !isMidway) drawer?.querySelector("[data-testid=stSidebarCollapseButton] button")?.click();
}

