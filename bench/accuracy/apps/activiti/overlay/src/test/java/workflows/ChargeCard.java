package workflows;

import org.activiti.engine.delegate.BpmnError;
import org.activiti.engine.delegate.DelegateExecution;
import org.activiti.engine.delegate.JavaDelegate;

/** Stands in for a payment provider, whose answer is the variable {@code cardStatus}. */
public class ChargeCard implements JavaDelegate {
    @Override
    public void execute(DelegateExecution execution) {
        String status = (String) execution.getVariable("cardStatus");
        switch (status) {
            case "VALID" -> execution.setVariable("charged", true);
            case "UNKNOWN" -> throw new IllegalStateException("the provider did not answer");
            default -> throw new BpmnError(status);
        }
    }
}
