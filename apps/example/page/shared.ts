// The page matches the dashboard that it frames, so it borrows that one's theme and helpers from the workspace.
import '../../../packages/dashboard/page/theme.css';

export { byId, element, onButton, patch, withData } from '../../../packages/dashboard/page/dom.js';
export { formatDuration } from '../../../packages/dashboard/page/format.js';
export { Outcome, poll, request, requestJson } from '../../../packages/dashboard/page/requests.js';
